package infer

import (
	"gonum.org/v1/gonum/floats"
)

// A tree divides points into leaves by planes. It always cuts the leaf whose points
// are most scattered, through their mean and across the direction of that scatter.
type tree struct {
	nodes  []treeNode
	leaves int
}

type treeNode struct {
	normal []float64
	offset float64
	// below is the first of two children, or 0 in a leaf, which has a number.
	below, number int

	points  [][]float64
	scatter float64
}

func newTree(points [][]float64, leaves int) *tree {
	mean := make([]float64, len(points[0]))
	t := &tree{nodes: append(make([]treeNode, 0, 2*leaves+1), newTreeNode(points, 0, mean)), leaves: 1}
	for t.leaves < leaves {
		widest := 0
		for i := range t.nodes {
			if t.nodes[i].scatter > t.nodes[widest].scatter {
				widest = i
			}
		}
		n := &t.nodes[widest]
		if n.scatter < 1e-12 {
			break
		}
		points, below := n.points, 0
		for i, point := range points {
			if n.side(point) == 0 {
				points[i], points[below] = points[below], points[i]
				below++
			}
		}
		n.below, n.scatter = len(t.nodes), 0
		t.nodes = append(t.nodes, newTreeNode(points[:below], n.number, mean), newTreeNode(points[below:], t.leaves, mean))
		t.leaves++
	}
	return t
}

// newTreeNode finds the direction by one step of the power method, from the widest coordinate.
// It overwrites mean.
func newTreeNode(points [][]float64, number int, mean []float64) treeNode {
	n := treeNode{points: points, number: number}
	if len(points) < 2 {
		return n
	}
	squares := make([]float64, len(mean))
	clear(mean)
	for _, point := range points {
		floats.AddScaled(mean, 1/float64(len(points)), point)
	}
	for _, point := range points {
		for k, value := range point[:len(mean)] {
			squares[k] += (value - mean[k]) * (value - mean[k])
		}
	}
	widest := floats.MaxIdx(squares)
	n.scatter, n.normal = floats.Sum(squares), squares
	clear(n.normal)
	for _, point := range points {
		floats.AddScaled(n.normal, point[widest]-mean[widest], point)
	}
	n.offset = floats.Dot(n.normal, mean)
	return n
}

func (n *treeNode) side(point []float64) int {
	if floats.Dot(n.normal, point) > n.offset {
		return 1
	}
	return 0
}

// leaf returns the number of a point's leaf.
func (t *tree) leaf(point []float64) int {
	n := &t.nodes[0]
	for n.below != 0 {
		n = &t.nodes[n.below+n.side(point)]
	}
	return n.number
}
