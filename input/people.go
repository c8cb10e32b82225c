package input

import "github.com/cespare/xxhash/v2"

// A person is what a roster keeps of each participant.
type person struct {
	hash        uint64 // of their identity
	description int32  // or -1, with no record in the main file
	kept        bool
	disposition disposition
}

// people are numbered as they first appear. There may be millions, so they lie in
// blocks that are never copied, under a hash table of their numbers.
type people struct {
	len    int
	blocks []*[peoplePerBlock]person
	slots  []int32 // a number, plus one
	last   int     // who was found last
}

const peoplePerBlock = 1 << 10

func (p *people) at(who int) *person { return &p.blocks[who/peoplePerBlock][who%peoplePerBlock] }

func (p *people) add(hash uint64) {
	if p.len%peoplePerBlock == 0 {
		p.blocks = append(p.blocks, new([peoplePerBlock]person))
	}
	*p.at(p.len) = person{hash: hash, description: -1}
	p.len++
}

// find returns the participant with an identity, who may be new.
func (p *people) find(key []byte) int {
	hash := xxhash.Sum64(key)
	// A file runs through each participant's visits, or through each visit's participants.
	for who := p.last; who < min(p.last+2, p.len); who++ {
		if p.at(who).hash == hash {
			p.last = who
			return who
		}
	}
	if 3*p.len >= 2*len(p.slots) {
		p.slots = make([]int32, max(2*len(p.slots), peoplePerBlock))
		for who := range p.len {
			*p.slot(p.at(who).hash) = p.entry(who)
		}
	}
	slot := p.slot(hash)
	if *slot == 0 {
		p.add(hash)
		*slot = p.entry(p.len - 1)
	}
	p.last = int(*slot)&(len(p.slots)-1) - 1
	return p.last
}

// entry is a person's number, plus one. Its spare bits hold part of their hash, which saves most visits to the blocks.
func (p *people) entry(who int) int32 { return p.tag(p.at(who).hash) | int32(who+1) }

func (p *people) tag(hash uint64) int32 { return int32(hash>>33) &^ int32(len(p.slots)-1) }

// slot finds the slot of the person with a hash, or the empty one where they belong.
func (p *people) slot(hash uint64) *int32 {
	mask, tag := len(p.slots)-1, p.tag(hash)
	for i := int(hash) & mask; ; i = (i + 1) & mask {
		entry := p.slots[i]
		if entry == 0 || entry&^int32(mask) == tag && p.at(int(entry)&mask-1).hash == hash {
			return &p.slots[i]
		}
	}
}
