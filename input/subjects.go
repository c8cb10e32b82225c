package input

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// subjects detects a CDISC subject identifier that repeats within a group.
type subjects struct {
	id      int
	columns []int // what the identifier is unique within, then the identifier
	key     []byte
	// Datasets are usually sorted by subject, and while the keys rise none can
	// repeat. Once one does not, they all move to the set.
	sorted sortedKeys
	set    *hashSet
}

// findSubjects returns nil if the file has no identifier.
func findSubjects(h *header) *subjects {
	if found := h.named("USUBJID"); found != nil {
		return &subjects{id: found[0], columns: found[:1]}
	}
	if found := h.named("SUBJID"); found != nil {
		return &subjects{id: found[0], columns: append(append(h.named("STUDYID"), h.named("SITEID")...), found[0])}
	}
	return nil
}

// repeats records a row's subject, and reports whether the group had it already.
func (s *subjects) repeats(row records.Row, group int) bool {
	if id := row[s.id]; len(id) == 0 || string(id) == "NA" || string(id) == "." {
		return false
	}
	s.key = binary.BigEndian.AppendUint32(s.key[:0], uint32(group))
	for _, column := range s.columns {
		s.key = append(append(s.key, 0), row[column]...)
	}
	if s.set == nil {
		if s.sorted.add(s.key) {
			return false
		}
		s.set = new(hashSet)
		s.sorted.drain(func(key []byte) { s.set.add(key) })
	}
	return !s.set.add(s.key)
}

// sortedKeys holds rising keys, each as the lengths of what it shares with the
// one before and of the rest, then the rest.
type sortedKeys struct {
	last   []byte
	chunks [][]byte
}

// add reports false, and adds nothing, if key does not come after the last.
// Shorter keys come first, so that S9 precedes S10.
func (s *sortedKeys) add(key []byte) bool {
	const longest, chunkSize = 255, 1 << 16
	if len(key) > longest || cmp.Or(cmp.Compare(len(key), len(s.last)), bytes.Compare(key, s.last)) <= 0 {
		return false
	}
	if n := len(s.chunks); n == 0 || len(s.chunks[n-1])+2+longest > chunkSize {
		s.chunks = append(s.chunks, make([]byte, 0, chunkSize))
	}
	shared, chunk := sharedPrefix(key, s.last), &s.chunks[len(s.chunks)-1]
	*chunk = append(append(*chunk, byte(shared), byte(len(key)-shared)), key[shared:]...)
	s.last = append(s.last[:shared], key[shared:]...)
	return true
}

func (s *sortedKeys) drain(visit func(key []byte)) {
	var key []byte
	for _, chunk := range s.chunks {
		for len(chunk) > 0 {
			end := 2 + int(chunk[1])
			key, chunk = append(key[:chunk[0]], chunk[2:end]...), chunk[end:]
			visit(key)
		}
	}
	s.chunks = nil
}

// A hashSet keeps 64-bit hashes, in many small tables so that growing one takes
// little spare memory.
type hashSet [256]struct {
	slots []uint64
	used  int
}

// add reports whether key is new.
func (s *hashSet) add(key []byte) bool {
	hash := max(xxhash.Sum64(key), 1)
	shard := &s[hash>>56]
	if 4*shard.used >= 3*len(shard.slots) {
		larger := make([]uint64, max(8, 2*len(shard.slots)))
		for _, old := range shard.slots {
			if old != 0 {
				*probe(larger, old) = old
			}
		}
		shard.slots = larger
	}
	slot := probe(shard.slots, hash)
	if *slot == hash {
		return false
	}
	*slot = hash
	shard.used++
	return true
}

// probe finds the slot that holds hash, or the empty one where it belongs.
func probe(slots []uint64, hash uint64) *uint64 {
	for i := hash; ; i++ {
		if slot := &slots[i&uint64(len(slots)-1)]; *slot == hash || *slot == 0 {
			return slot
		}
	}
}
