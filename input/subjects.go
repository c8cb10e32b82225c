package input

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/ivbounds/ivbounds/input/internal/records"
)

// subjects detects a CDISC subject identifier that repeats within a group.
type subjects struct {
	id      int
	columns []int // what the identifier is unique within, then the identifier
	key     []byte
	seen    idSet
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
	return !s.seen.add(s.key)
}

// An idSet keeps 61-bit hashes, in many small tables so that growing one takes
// little spare memory. Identifiers are nearly always numbered, so the ten that
// differ in their last digit share a slot: the hash of the rest, then a bit for each.
type idSet [256]struct {
	slots []uint64
	used  int
}

// markBits has room for the ten digits and for no digit.
const markBits = 11

// add reports whether key is new.
func (s *idSet) add(key []byte) bool {
	mark := uint64(1) << (markBits - 1)
	if digit := key[len(key)-1] - '0'; digit <= 9 {
		key, mark = key[:len(key)-1], 1<<digit
	}
	hash := xxhash.Sum64(key)
	shard := &s[byte(hash)]
	if 4*shard.used >= 3*len(shard.slots) {
		larger := make([]uint64, max(8, 2*len(shard.slots)))
		for _, old := range shard.slots {
			if old != 0 {
				*probe(larger, old>>markBits) = old
			}
		}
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
