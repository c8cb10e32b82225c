//go:build clp

package lp

// #cgo pkg-config: clp
// #include <Clp_C_Interface.h>
import "C"

import (
	"context"
	"slices"
	"sync"
	"unsafe"
)

// clp is a [Solver] that runs the dual simplex method of COIN-OR CLP.
type clp struct{}

func newCLP() (Solver, error) { return clp{}, nil }

const (
	clpColumns = 1 << 20
	clpEntries = 1 << 28 // zeros included
	// At its default of 1e-7, CLP accepts barely infeasible programs.
	clpTolerance = 1e-9
	// clpSlice is how many matrix entries CLP may visit between looks at the context.
	clpSlice = 1 << 26
)

// Codes of CLP's C interface.
const (
	clpBasic, clpAtLower = 1, 3 // of a variable
	clpStopped           = 3    // of a model, at its iteration limit
)

// clpInUse lets one model run at a time, so as not to rely on how CLP was built.
var clpInUse sync.Mutex

func (clp) Name() string { return "clp" }

func (s clp) Search(ctx context.Context, p Problem, start Basis) (Basis, error) {
	m := len(p.RHS)
	e, err := newElastic(ctx, s, p, capacity{MaxRows, min(clpColumns, clpEntries/max(m, 1))})
	if err != nil || m == 0 {
		return nil, err
	}
	clpInUse.Lock()
	defer clpInUse.Unlock()
	model := C.Clp_newModel()
	defer C.Clp_deleteModel(model)
	C.Clp_setLogLevel(model, 0)
	C.Clp_scaling(model, 0)
	C.Clp_setPrimalTolerance(model, clpTolerance)
	C.Clp_setDualTolerance(model, clpTolerance)
	// CLP copies the arrays. Nil bounds on the columns mean x ≥ 0.
	C.Clp_loadProblem(model, C.int(len(e.costs)), C.int(m), (*C.CoinBigIndex)(&e.starts[0]), (*C.int)(&e.rows[0]),
		(*C.double)(&e.values[0]), nil, nil, (*C.double)(&e.costs[0]), (*C.double)(&e.rhs[0]), (*C.double)(&e.rhs[0]))
	if len(start) == m {
		C.Clp_copyinStatus(model, (*C.uchar)(&clpStatuses(e, start)[0]))
	}
	slice := max(50, clpSlice/len(e.values))
	for left := p.pivotLimit(); ; {
		C.Clp_setMaximumIterations(model, C.int(min(left, slice)))
		C.Clp_dual(model, 0)
		pivots := int(C.Clp_numberIterations(model))
		if p.Progress != nil {
			p.Progress(pivots)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if C.Clp_status(model) != clpStopped {
			break
		}
		if left -= max(pivots, 1); left <= 0 {
			return nil, ErrIterationLimit
		}
	}
	var basic []int
	for j, status := range unsafe.Slice(C.Clp_statusArray(model), len(e.costs)+m) {
		switch {
		case status&7 != clpBasic: // the higher bits are CLP's own flags
		case j < len(e.costs):
			basic = append(basic, j)
		default:
			basic = append(basic, e.missColumn(j-len(e.costs)))
		}
	}
	return e.basis(basic), nil
}

// clpStatuses writes a basis as CLP's status of each column, then of each row.
func clpStatuses(e *elastic, start Basis) []byte {
	statuses := slices.Repeat([]byte{clpAtLower}, len(e.costs)+len(start))
	sorted := slices.SortedFunc(slices.Values(start), slices.Compare)
	for j, key := range e.keys {
		if _, found := slices.BinarySearchFunc(sorted, key, slices.Compare); found {
			statuses[j] = clpBasic
		}
	}
	for i, key := range start {
		if key == nil {
			statuses[len(e.costs)+i] = clpBasic
		}
	}
	return statuses
}
