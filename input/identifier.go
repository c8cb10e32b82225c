package input

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// An identifier tells which participant a row belongs to.
type identifier struct {
	name    string
	columns []int // what it is unique within, then the identifier itself
	buffer  []byte
	seen    idSet
}

// identifierNames lists the columns that identify a participant in every header:
// those given, or else CDISC's. It returns nil if there are none.
func identifierNames(given string, headers ...*header) []string {
	if given != "" {
		return headers[0].split(given)
	}
	shared := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(headers, func(h *header) bool { return h.named(name) == nil })
		})
	}
	switch {
	case len(shared("USUBJID")) > 0:
		return []string{"USUBJID"}
	case len(shared("SUBJID")) > 0:
		return shared("STUDYID", "SITEID", "SUBJID")
	}
	return nil
}

func newIdentifier(h *header, names []string) (*identifier, error) {
	id := new(identifier)
	for _, name := range names {
		index, err := h.find(need{flag: "‹id›", given: name})
		if err != nil {
			return nil, err
		}
		id.name, id.columns = h.names[index], append(id.columns, index)
	}
	return id, nil
}

// cell is the row's identifier, as messages show it.
func (id *identifier) cell(row records.Row) []byte { return row[id.columns[len(id.columns)-1]] }

// key returns the row's identity within a group, or nil if it has none. The
// result lasts until the next call.
func (id *identifier) key(row records.Row, group int) []byte {
	if text := id.cell(row); len(text) == 0 || string(text) == "NA" || string(text) == "." {
		return nil
	}
	id.buffer = binary.BigEndian.AppendUint32(id.buffer[:0], uint32(group))
	for _, column := range id.columns {
		text := row[column]
		if n := len(text); n > 2 && text[n-2] == '.' {
			text = withoutZeroFraction(text)
		}
		id.buffer = append(append(id.buffer, 0), text...)
	}
	return id.buffer
}

// repeats records a row's participant, and reports whether the group had them already.
func (id *identifier) repeats(row records.Row, group int) bool {
	key := id.key(row, group)
	return key != nil && !id.seen.add(key)
}

// An idSet keeps 61-bit hashes, in many small tables so that growing one takes
// little spare memory. Identifiers are nearly always numbered, so the ten that
// differ in their last digit share a slot: the hash of the rest, then a bit for each.
//
// Past mostSlots it drops tables, and so watches a random share of the identifiers.
type idSet struct {
	shards [256]struct {
		slots []uint64
		used  int
	}
	dropped int // shards, from the first
	slots   int
}

// mostSlots keeps an idSet within a processor's cache.
const mostSlots = 1 << 19

// markBits has room for the ten digits and for no digit.
const markBits = 11

// add reports whether key is new, or not watched.
func (s *idSet) add(key []byte) bool {
	mark := uint64(1) << (markBits - 1)
	if digit := key[len(key)-1] - '0'; digit <= 9 {
		key, mark = key[:len(key)-1], 1<<digit
	}
	hash := xxhash.Sum64(key)
	for ; s.slots > mostSlots && s.dropped < len(s.shards)-1; s.dropped++ {
		s.slots -= len(s.shards[s.dropped].slots)
		s.shards[s.dropped].slots = nil
	}
	if int(byte(hash)) < s.dropped {
		return true
	}
	shard := &s.shards[byte(hash)]
	if 4*shard.used >= 3*len(shard.slots) {
		larger := make([]uint64, max(8, 2*len(shard.slots)))
		for _, old := range shard.slots {
			if old != 0 {
				*probe(larger, old>>markBits) = old
			}
		}
		s.slots += len(larger) - len(shard.slots)
		shard.slots = larger
	}
	slot := probe(shard.slots, hash>>markBits)
	before := *slot
	if before == 0 {
		shard.used++
	}
	*slot |= hash>>markBits<<markBits | mark
	return before&mark == 0
}

// probe finds the slot that holds hash, or the empty one where it belongs.
func probe(slots []uint64, hash uint64) *uint64 {
	for i := hash; ; i++ {
		if slot := &slots[i&uint64(len(slots)-1)]; *slot>>markBits == hash || *slot == 0 {
			return slot
		}
	}
}
