package zz
import ("testing";"math";"math/rand/v2";"fmt";"github.com/ivbounds/ivbounds/table";"github.com/ivbounds/ivbounds/effect";"github.com/ivbounds/ivbounds/iv")
func TestCov(t *testing.T){
 r:=rand.New(rand.NewPCG(1,2))
 for _,c:=range []struct{s0,s1,shape,comply,cmax float64}{{.5,.7,1,1,1.25},{.5,.7,2,.7,1.25},{.7,.93,2,1,1.5},{.7,.93,2,.7,1.5},{.15,.5,1,1,1.08},{.3,.85,3,.8,1.2}}{
  for _,n:=range []int{50,200}{
  var lo,hi,k,cens,w float64
  for k<600{
   rec:=&table.Records{FollowUp:&table.FollowUp{Horizon:1}}; f:=rec.FollowUp; cc:=0.
   for i:=range 2*n{ z:=int32(i%2); x:=z; if r.Float64()>c.comply{x=0}; s:=[]float64{c.s0,c.s1}[x]
    T:=math.Pow(r.ExpFloat64()/-math.Log(s),1/c.shape); C:=c.cmax*r.Float64(); if C<min(T,1){cc++}
    rec.Z=append(rec.Z,z);rec.X=append(rec.X,x);f.Time=append(f.Time,min(T,C));f.Event=append(f.Event,T<=C)}
   tb,err:=table.FromRecords(table.Numbered("Z",2),table.Numbered("X",2),table.Variable{},table.Variable{},table.Design{},rec); if err!=nil{continue}
   st,_:=effect.NewTrial(tb,effect.Options{}); q,_:=iv.Questions(tb,iv.Ask{Targets:[]iv.Target{iv.ACE}})
   e,err:=st.Answer(t.Context(),q[0].Expr); if err!=nil{t.Fatal(err)}
   L:=c.comply*c.s1-c.s0; U:=L+1-c.comply; k++; cens+=cc/float64(2*n); w+=e.Interval.Upper-e.Interval.Lower-(U-L)
   if e.Interval.Contains(L){lo++}; if e.Interval.Contains(U){hi++}
  }
  fmt.Printf("%v n=%d cens=%.2f lo=%.3f hi=%.3f excess=%.3f\n",c,n,cens/k,lo/k,hi/k,w/k)
 }}
}
