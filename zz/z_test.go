package zz
import ("testing";"os";"io";"bufio";"encoding/csv";"github.com/ivbounds/ivbounds/input";"github.com/ivbounds/ivbounds/iv")
func run(b *testing.B,f string,o input.Options){ b.ReportAllocs(); for b.Loop(){ d,err:=input.Read(b.Context(),input.Path("/tmp/oc/"+f),o); if err!=nil{b.Fatal(err)}; if _,err:=iv.Analyze(b.Context(),d.Table,iv.Options{});err!=nil{b.Fatal(err)}}}
func BenchmarkCSV(b *testing.B){ for b.Loop(){f,_:=os.Open("/tmp/oc/c1000000.csv"); r:=csv.NewReader(bufio.NewReaderSize(f,1<<16)); r.ReuseRecord=true; for { if _,err:=r.Read();err==io.EOF{break}}}}
var m,c=input.Options{YRange:&input.Range{Highest:100}},input.Options{FollowUp:input.FollowUp{Time:"days",Status:"died",Horizon:365}}
func BenchmarkBigM(b *testing.B){run(b,"m1000000.csv",m)}
func BenchmarkBigC(b *testing.B){run(b,"c1000000.csv",c)}
func BenchmarkSmallM(b *testing.B){run(b,"m1000.csv",m)}
func BenchmarkSmallC(b *testing.B){run(b,"c1000.csv",c)}
func BenchmarkSmallB(b *testing.B){run(b,"b1000.csv",input.Options{})}
