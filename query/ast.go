package query

import "math/big"

// An Expr is a node of the syntax tree: a [Number], [Label], [Var], [Unary],
// [Binary], [Call] or [Expect]. Outside any Expect, a Var makes the expression
// a statement about one individual.
type Expr interface {
	// String writes the expression so that it parses back to the same tree.
	String() string
	isExpr()
}

// A Number is an exact constant.
type Number struct{ Value *big.Rat }

// A Label names a level of the variable that it is compared with or assigned to.
type Label struct{ Text string }

// A Var is a variable's value, under interventions if Do has any: Y, Y(X=1),
// or Y(X=1, M(X=0)).
type Var struct {
	Name string
	Do   []Setting
}

// A Setting fixes a variable. The nested M(X=0) is the Setting of M to the Var M(X=0).
type Setting struct {
	Name  string
	Value Expr
}

// An Op is an operator, spelled as String writes it.
type Op string

// The operators. Comparisons and logic give 1 for true and 0 for false.
const (
	Add          Op = "+"
	Sub          Op = "-"
	Mul          Op = "*"
	Div          Op = "/"
	Equal        Op = "="
	NotEqual     Op = "!="
	Less         Op = "<"
	LessEqual    Op = "<="
	Greater      Op = ">"
	GreaterEqual Op = ">="
	And          Op = "&&"
	Or           Op = "||"
	Not          Op = "!"
)

// A Unary is a negation: its Op is Sub or Not.
type Unary struct {
	Op      Op
	Operand Expr
}

// A Binary joins two expressions. A comma between events is And.
type Binary struct {
	Op          Op
	Left, Right Expr
}

// A Call applies a built-in function: ifelse, min, max or logistic.
type Call struct {
	Func string
	Args []Expr
}

// An Expect is E[Of | Given, do(Do)]. With Probability set it is P(…), and Of
// is an event. Do applies to every variable in Of and Given. Given may be nil.
type Expect struct {
	Probability bool
	Of, Given   Expr
	Do          []Setting
}

func (Number) isExpr() {}
func (Label) isExpr()  {}
func (Var) isExpr()    {}
func (Unary) isExpr()  {}
func (Binary) isExpr() {}
func (Call) isExpr()   {}
func (Expect) isExpr() {}
