package input

import (
	"github.com/cespare/xxhash/v2"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// subjects detects a CDISC subject identifier that repeats within a group. It
// keeps 64-bit hashes, in many small tables so that growing one takes little
// spare memory.
type subjects struct {
	columns []int // the identifier, then what it is unique within
	key     []byte
	shards  [256]struct {
		slots []uint64
		used  int
	}
}

// findSubjects returns nil if the file has no identifier.
func findSubjects(h *header) *subjects {
	if found := h.named("USUBJID"); found != nil {
		return &subjects{columns: found[:1]}
	}
	if found := h.named("SUBJID"); found != nil {
		return &subjects{columns: append(append(found[:1], h.named("STUDYID")...), h.named("SITEID")...)}
	}
	return nil
}

// repeats records a row's subject, and reports whether the group had it already.
func (s *subjects) repeats(row records.Row, group int) bool {
	if id := row[s.columns[0]]; len(id) == 0 || string(id) == "NA" || string(id) == "." {
		return false
	}
	s.key = append(s.key[:0], byte(group), byte(group>>8), byte(group>>16), byte(group>>24))
	for _, column := range s.columns {
		s.key = append(append(s.key, row[column]...), 0)
	}
	hash := max(xxhash.Sum64(s.key), 1)
	shard := &s.shards[hash>>56]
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
		return true
	}
	*slot = hash
	shard.used++
	return false
}

// probe finds the slot that holds hash, or the empty one where it belongs.
func probe(slots []uint64, hash uint64) *uint64 {
	for i := hash; ; i++ {
		if slot := &slots[i&uint64(len(slots)-1)]; *slot == hash || *slot == 0 {
			return slot
		}
	}
}
