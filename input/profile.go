package input

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// Bounds on a profile's memory.
const (
	profileRows  = 1 << 16
	profileCells = 1 << 20
	profileText  = 40 // bytes of a cell
)

// A profile holds every column of a file's rows, for the rules to judge. Past
// its capacity it holds a random sample of them, in their order.
type profile struct {
	rows []sampledRow
	// cells has, for each column, every row's text after its length.
	cells [][]byte
	// people has the same number of counts for each row of a table.
	people []int64

	capacity int
	// thins is set if a long file is sampled throughout, and not just at its start.
	thins   bool
	partial bool
	rate    float64 // at which rows are sampled
	skip    int     // rows to pass over
	random  *rand.Rand
}

type sampledRow struct {
	line         int
	group, combo int32     // combo is -1 if the row was filtered out
	failed       filterSet // by such a row
}

func (p *profile) start(columns int, thins bool) {
	const fewest = 1000
	p.cells, p.thins, p.rate = make([][]byte, columns), thins, 1
	p.capacity = max(min(profileRows, profileCells/columns), fewest)
}

// due reports whether the next row is to be added.
func (p *profile) due() bool {
	p.skip--
	return p.skip < 0
}

func (p *profile) add(row records.Row, sampled sampledRow, people []int64) {
	p.rows, p.people = appendDoubling(p.rows, sampled), append(p.people, people...)
	for i, packed := range p.cells {
		var cell []byte
		if i < len(row) {
			cell = row[i]
		}
		if len(cell) > profileText {
			cell = binary.BigEndian.AppendUint64(slices.Clip(cell[:profileText]), xxhash.Sum64(cell))
		}
		if cap(packed)-len(packed) <= len(cell) {
			packed = slices.Grow(packed, len(packed)+len(cell)+1)
		}
		p.cells[i] = append(append(packed, byte(len(cell))), cell...)
	}
	if len(p.rows) == p.capacity {
		p.partial = true
		if !p.thins {
			p.skip = math.MaxInt
			return
		}
		p.thin()
	}
	p.skip = 0
	if p.partial { // the gaps in a Bernoulli sample are geometric
		p.skip = int(p.random.ExpFloat64() / -math.Log1p(-p.rate))
	}
}

// thin keeps each row with a chance of one half.
func (p *profile) thin() {
	if p.random == nil {
		p.random = rand.New(rand.NewPCG(1, 2))
	}
	p.rate /= 2
	keep := make([]bool, len(p.rows))
	width, kept := len(p.people)/len(p.rows), 0
	for i, row := range p.rows {
		keep[i] = p.random.IntN(2) == 0
		if keep[i] {
			p.rows[kept] = row
			copy(p.people[kept*width:], p.people[i*width:(i+1)*width])
			kept++
		}
	}
	p.rows, p.people = p.rows[:kept], p.people[:kept*width]
	for i, packed := range p.cells {
		thinned := packed[:0]
		for _, keeps := range keep {
			size := 1 + int(packed[0])
			if keeps {
				thinned = append(thinned, packed[:size]...)
			}
			packed = packed[size:]
		}
		p.cells[i] = thinned
	}
}

// A view is some of the rows in a file's profile. It numbers them from 0.
type view struct {
	*scanner
	rows    []int // in the profile
	columns []*values
	first   *view // its head
}

func (s *scanner) view(includes func(sampledRow) bool) *view {
	v := &view{scanner: s, columns: make([]*values, len(s.header.names))}
	for i, row := range s.profile.rows {
		if includes(row) {
			v.rows = append(v.rows, i)
		}
	}
	return v
}

// head is the view of the first few rows, which suffice to tell a table's form,
// and to clear most columns of suspicion.
func (v *view) head() *view {
	const enough = 500
	if len(v.rows) <= enough {
		return v
	}
	if v.first == nil {
		v.first = &view{scanner: v.scanner, rows: v.rows[:enough], columns: make([]*values, len(v.columns))}
	}
	return v.first
}

func (v *view) row(i int) sampledRow { return v.profile.rows[v.rows[i]] }

func (v *view) position(i int) position {
	at := v.at
	at.line = v.row(i).line
	return at
}

// counts returns the participants in a row of a table, in each column that counts them.
func (v *view) counts(i int) []int64 {
	width := len(v.profile.people) / len(v.profile.rows)
	return v.profile.people[v.rows[i]*width:][:width]
}

// participants is how many a row stands for.
func (v *view) participants(i int) int64 {
	if len(v.profile.people) == 0 {
		return 1
	}
	var sum int64
	for _, n := range v.counts(i) {
		sum += n
	}
	return sum
}

// unused lists the columns that play no part in the analysis.
func (v *view) unused() []int { return slices.Clone(v.others) }

// values are what one column holds in the rows of a view.
type values struct {
	partition
	name   string
	labels []string // by class
	// missing is the class of the cells that have no value, or -1.
	missing int32
}

func (v *view) column(index int) *values {
	if v.columns[index] != nil {
		return v.columns[index]
	}
	c := &values{name: v.header.names[index]}
	c.class = make([]int32, len(v.rows))
	// A table of fixed size is several times faster here than a map that grows.
	slots := make([]int32, 2<<bits.Len(uint(len(v.rows))))
	texts := make([][2]int32, 0, 16) // each class's place in packed
	packed, at, from := v.profile.cells[index], 0, 0
	for i, row := range v.rows {
		for ; at < row; at++ {
			from += 1 + int(packed[from])
		}
		text := packed[from+1:][:packed[from]]
		if string(text) == "NA" || string(text) == "." || string(text) == noRecord {
			text = nil
		}
		slot := int(xxhash.Sum64(text)) & (len(slots) - 1)
		for slots[slot] != 0 && !bytes.Equal(text, packed[texts[slots[slot]-1][0]:texts[slots[slot]-1][1]]) {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			texts = appendDoubling(texts, [2]int32{int32(from + 1), int32(from + 1 + len(text))})
			slots[slot] = int32(len(texts))
		}
		c.class[i] = slots[slot] - 1
	}
	c.size, c.labels = make([]int32, len(texts)), make([]string, len(texts))
	for _, class := range c.class {
		c.size[class]++
	}
	whole := string(packed[:texts[len(texts)-1][1]])
	for class, text := range texts {
		c.labels[class] = whole[text[0]:text[1]]
	}
	c.missing = int32(slices.Index(c.labels, ""))
	v.columns[index] = c
	return c
}

// numbers returns the value of each class, with NaN for a missing one, or nil if any is a word.
func (c *values) numbers() []float64 {
	numbers := make([]float64, len(c.labels))
	reader := notation{separator: ','}
	for i, label := range c.labels {
		var err error
		if int32(i) == c.missing {
			numbers[i] = math.NaN()
		} else if numbers[i], err = reader.float(withoutPercentage([]byte(label))); err != nil {
			return nil
		}
	}
	return numbers
}

// A partition divides the rows of a view into classes, numbered as they first appear.
type partition struct {
	class []int32 // by row
	size  []int32 // by class
}

// partitionBy puts rows with the same key, which is below limit, in one class.
func partitionBy(rows, limit int, key func(row int) int) partition {
	p := partition{class: make([]int32, rows)}
	var dense []int32
	var sparse map[int]int32
	if limit <= 8*rows {
		dense = make([]int32, limit)
	} else {
		sparse = make(map[int]int32)
	}
	for row := range rows {
		var next int32 // the class, plus one
		k := key(row)
		if dense != nil {
			next = dense[k]
		} else {
			next = sparse[k]
		}
		if next == 0 {
			p.size = append(p.size, 0)
			next = int32(len(p.size))
			if dense != nil {
				dense[k] = next
			} else {
				sparse[k] = next
			}
		}
		p.class[row] = next - 1
		p.size[next-1]++
	}
	return p
}

// by partitions the rows by what is known of each, as a number from 0 up to limit.
func (v *view) by(limit int, key func(sampledRow) int) partition {
	return partitionBy(len(v.rows), limit, func(i int) int { return key(v.row(i)) })
}

// byGroup partitions the rows by their group.
func (v *view) byGroup() partition {
	return v.by(len(v.groups), func(row sampledRow) int { return int(row.group) })
}

// byVariable partitions the rows by their level of a variable.
func (v *view) byVariable(place int) partition {
	return v.by(int(firstLabel)+len(v.variables[place].labels), func(row sampledRow) int { return int(v.codesOf(int(row.combo))[place]) })
}

// byColumns partitions the rows by their group and their text in some columns.
func (v *view) byColumns(columns []int) partition {
	p := v.byGroup()
	for _, index := range columns {
		p = p.cross(v.column(index).partition)
	}
	return p
}

// cross puts rows in one class if both partitions do.
func (p partition) cross(q partition) partition {
	switch {
	case len(q.size) <= 1 || p.distinct():
		return p
	case len(p.size) <= 1:
		return q
	}
	return partitionBy(len(p.class), len(p.size)*len(q.size), func(row int) int { return int(p.class[row])*len(q.size) + int(q.class[row]) })
}

// distinct reports whether no two rows are in one class.
func (p partition) distinct() bool { return len(p.size) == len(p.class) }

// repeated is the share of rows that are in a class with others.
func (p partition) repeated() float64 {
	alone := 0
	for _, size := range p.size {
		if size == 1 {
			alone++
		}
	}
	return 1 - float64(alone)/float64(len(p.class))
}

// coincidence is the chance that two rows, drawn at random, are in one class.
func (p partition) coincidence() float64 {
	pairs, n := 0.0, float64(len(p.class))
	for _, size := range p.size {
		pairs += float64(size) * float64(size-1)
	}
	return pairs / max(n*(n-1), 1)
}
