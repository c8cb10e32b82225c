package input_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ivbounds/ivbounds/input"
)

func TestRepeatedRowsAreRefused(t *testing.T) {
	random := seeded(1)
	people := drawCohort(random, 300)
	visits := func(key func(subject) string) func(subject) string {
		return func(s subject) string {
			return fmt.Sprintf("%s,1,%d,%d,0\n%[1]s,2,%[2]d,%[3]d,1\n%[1]s,3,%[4]s", key(s), s.z, s.x, s.zxy())
		}
	}
	numbered := func(s subject) string { return fmt.Sprint(s.id, ",", s.zxy()) }
	for name, c := range map[string]struct{ file, column string }{
		"visits":           {people.csv("Patient,Besuch,z,x,y", visits(func(s subject) string { return fmt.Sprint(s.id) })), `"Patient"`},
		"visits by name":   {people.csv("患者,v,z,x,y", visits(func(s subject) string { return fmt.Sprintf("P-%x", s.id*7919) })), `"患者"`},
		"numbered by site": {people.csv("site,nr,v,z,x,y", visits(func(s subject) string { return fmt.Sprint(s.id%6, ",", s.id/6) })), `"site,nr"`},
		"only a weight":    {people.csv("kg,v,z,x,y", visits(func(s subject) string { return fmt.Sprint(50 + float64(s.id)/64) })), `"kg"`},
		"pasted twice":     {slices.Concat(people, people).csv("nr,z,x,y", numbered), `"nr"`},
		"partly pasted":    {slices.Concat(people, people[:30]).csv("nr,z,x,y", numbered), `"nr"`},
		"twice in one arm": {slices.Concat(people, slices.DeleteFunc(slices.Clone(people[:80]), func(s subject) bool { return s.z == 1 })).csv("nr,z,x,y", numbered), `"nr"`},
		"nothing but rows": {slices.Concat(people, people).csv("z,x,y", subject.zxy), "line 302"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, c.file, opts{}, c.column, "--independent")
			mustRead(t, c.file, files(fileOpts{Independent: true}))
			if strings.Contains(c.file, ",v,") {
				wantCells(t, c.file, where("v==3"), people)
			}
		})
	}
	wantRefusal(t, slices.Concat(people, people[:1]).csv("nr,z,x,y", numbered), files(fileOpts{ID: "nr"}), `line 302: nr "1001"`)
}

func TestACopyIsFoundInASample(t *testing.T) {
	people := drawCohort(seeded(2), 150_000)
	numbered := func(s subject) string { return fmt.Sprint(s.id, ",", s.zxy()) }
	wantRefusal(t, slices.Concat(people, people).csv("nr,z,x,y", numbered), opts{}, `"nr"`)
	wantCells(t, people.csv("nr,z,x,y", numbered), opts{}, people)
}

func TestVeryManyIdentifiersAreSampled(t *testing.T) {
	people := drawCohort(seeded(2), 450_000)
	named := func(s subject) string { return strconv.Itoa(s.id) + "x,0,0,0\n" + strconv.Itoa(s.id) + "y,1,1,1" }
	file := people.csv("USUBJID,z,x,y", named)
	wantRefusal(t, file+people[:20].csv("", named), opts{}, "line 9000", "appeared before")
}

func TestClustersAreRefusedUntilNamed(t *testing.T) {
	for seed := range 20 {
		random := seeded(seed)
		villages := 6 + 2*random.IntN(20)
		var people cohort
		for i := range villages * (10 + random.IntN(20)) {
			village := i % villages
			people = append(people, drawSubject(random, village, village%2))
		}
		name := []string{"V%d", "%d", "1%02d"}[seed%3]
		file := people.csv("Dorf,age,z,x,y", func(s subject) string { return fmt.Sprintf(name+",%d,%s", s.id, 18+random.IntN(60), s.zxy()) })
		wantRefusal(t, file, opts{}, `"Dorf"`, "--cluster Dorf")
		wantRefusal(t, file, where("Dorf!=elsewhere"), `"Dorf"`)
		if d := wantCells(t, file, files(fileOpts{Cluster: "dorf"}), people); d.Table.Clusters != villages {
			t.Errorf("%d clusters, want %d", d.Table.Clusters, villages)
		}
	}
}

func TestClustersInOtherForms(t *testing.T) {
	random := seeded(3)
	var people cohort
	for i := range 600 {
		people = append(people, drawSubject(random, i, i%12%2))
	}
	nested := people.csv("house,village,pair,z,x,y", func(s subject) string { return fmt.Sprintf("%d,v%d,%d,%s", s.id%120, s.id%12, s.id%12/2, s.zxy()) })
	wantRefusal(t, nested, files(fileOpts{Cluster: "house"}), `"village"`)
	wantRefusal(t, nested, opts{Strata: "pair"}, "--cluster")
	mustRead(t, nested, opts{Strata: "pair", FileOptions: fileOpts{Cluster: "village"}})

	events := "school,z,x,events,total\n"
	for school := range 12 {
		events += fmt.Sprintf("s%d,%d,%[2]d,%d,%d\n", school, school%2, random.IntN(30), 40+random.IntN(30))
	}
	wantRefusal(t, events, opts{}, `"school"`)
	if d := mustRead(t, events, files(fileOpts{Cluster: "school"})); d.Table.Clusters != 12 {
		t.Errorf("%d clusters", d.Table.Clusters)
	}
	_, err := input.ReadJoint(t.Context(), *streamOf("t.csv", nested), []input.JointVariable{{Name: "y"}, {Name: "z"}}, fileOpts{})
	wantError(t, err, "--cluster")
}

// Every extra column here is one that a real export has, and none may be refused.
func TestOrdinaryColumnsNeedNoOption(t *testing.T) {
	for seed := range 150 {
		random := seeded(seed)
		people, sites := drawCohort(random, 30+random.IntN(1+seed*5)), 2+random.IntN(30)
		extras := []func(subject) any{
			func(s subject) any { return s.id },
			func(subject) any { return random.IntN(sites) },
			func(subject) any { return 18 + random.IntN(70) },
			func(subject) any { return []string{"F", "M"}[random.IntN(2)] },
			func(subject) any { return float64(180+random.IntN(150)) / 10 },
			func(s subject) any { return []string{"Placebo", "Drug"}[s.z] },
			func(s subject) any { return s.x * (10 << random.IntN(3)) },
			func(s subject) any { return []int{10, 25}[s.z] << random.IntN(3) },
			func(s subject) any { return []int{54, 81}[s.z] * min(182, 1+random.IntN(400)) },
			func(s subject) any { return fmt.Sprintf("%c-%d", 'A'+s.z, random.IntN(2)) },
			func(s subject) any { return fmt.Sprintf("z%dx%dy%d", s.z, s.x, s.y) },
			func(s subject) any { return strings.Repeat(fmt.Sprintf("2024-01-%02d", 1+random.IntN(28)), s.x) },
		}
		random.Shuffle(len(extras), func(i, j int) { extras[i], extras[j] = extras[j], extras[i] })
		extras = extras[:1+random.IntN(len(extras))]
		if seed%2 == 0 {
			slices.SortStableFunc(people, func(a, b subject) int { return a.z - b.z })
		}
		header := "z,x,y"
		for i := range extras {
			header += fmt.Sprint(",c", i)
		}
		file := people.csv(header, func(s subject) string {
			row := s.zxy()
			for _, extra := range extras {
				row += fmt.Sprint(",", extra(s))
			}
			return row
		})
		if d, err := read(t, file, opts{}); err != nil || weights(d.Table) != people.cells() {
			t.Errorf("seed %d: %v\n%s", seed, err, file[:300])
		}
	}
}

func TestARecodedArmIsNoClusterWithinStrata(t *testing.T) {
	people := drawCohort(seeded(4), 400)
	file := people.csv("site,label,z,x,y", func(s subject) string { return fmt.Sprintf("%d,arm %d,%s", s.id%10, s.z, s.zxy()) })
	mustRead(t, file, opts{Strata: "site"})
}

// siteTable writes each site's counts, and returns their sums in the order of weights.
func siteTable(seed, sites int, row func(site int, cell subject, n int) string) (rows string, sums []int) {
	random := seeded(seed)
	sums = make([]int, 8)
	for site := range sites {
		for _, i := range []int{0, 1, 4, 5, 6, 7} {
			n := 3 + random.IntN(60)
			rows, sums[i] = rows+row(site, subject{z: i / 4, x: i / 2 % 2, y: i % 2}, n)+"\n", sums[i]+n
		}
	}
	return rows, sums
}

func siteRow(site int, cell subject, n int) string {
	return fmt.Sprintf("s%d,%s,%d", site, cell.zxy(), n)
}

func wantSums(t *testing.T, content string, options opts, sums []int) {
	t.Helper()
	if got, want := weights(mustRead(t, content, options).Table), strings.Trim(fmt.Sprint(sums), "[]"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCountsAreNotTakenForPeople(t *testing.T) {
	for seed := range 30 {
		rows, sums := siteTable(seed, 1+seed, siteRow)
		file := "centro,z,x,y,Anzahl\n" + rows
		wantRefusal(t, file, opts{}, "--n Anzahl")
		wantSums(t, file, files(fileOpts{Count: "Anzahl"}), sums)
		rows, _ = siteTable(seed, 1+seed, func(site int, cell subject, n int) string {
			return fmt.Sprintf("%d,%s,%d,%.1f", site, cell.zxy(), n, float64(n)/3)
		})
		wantRefusal(t, "centro,z,x,y,Anzahl,Prozent\n"+rows, opts{}, "--n Anzahl")

		line := 0
		rows, sums = siteTable(seed, 1+seed, func(site int, cell subject, n int) string {
			line++
			return fmt.Sprintf("%d,%s,%d,%d", line, siteRow(site, cell, n), n/2, 100+7*site+cell.z*311)
		})
		wantSums(t, ",site,z,x,y,n,percent,arm size\n"+rows, opts{}, sums)
	}
}

func TestPeopleAreNotTakenForCounts(t *testing.T) {
	random := seeded(5)
	people := drawCohort(random, 200)
	for header, row := range map[string]func(subject) string{
		"Fall,T,N,z,x,y": func(s subject) string {
			return fmt.Sprintf("k%d,%d,%d,%s", s.id, random.IntN(4), random.IntN(4), s.zxy())
		},
		"N,z,x,y": func(s subject) string { return fmt.Sprintf("%d,%s", random.IntN(4), s.zxy()) },
		"bmi,count,z,x,y": func(s subject) string {
			return fmt.Sprintf("%v,%d,%s", random.Float64(), 200+random.IntN(500), s.zxy())
		},
	} {
		file := people.csv(header, row)
		wantRefusal(t, file, opts{}, "--participants")
		wantCells(t, file, files(fileOpts{Participants: true}), people)
	}
	wantCells(t, people.csv("case,N,z,x,y", func(s subject) string { return fmt.Sprint(s.id, ",2,", s.zxy()) }), files(fileOpts{ID: "case"}), people)
}

func TestEventsAndRatesAreNotTakenForLevels(t *testing.T) {
	const events = "z,x,y,n / 0,0,14,172 / 1,0,12,64 / 1,1,78,101"
	wantRefusal(t, lines(events), opts{}, "--events y")
	wantRefusal(t, lines(events), opts{Y: variable{Column: "y"}}, "--events y")
	wantRefusal(t, lines("z,x,y,n / 0,0,0.081,172 / 1,0,0.188,64 / 1,1,0.772,101"), opts{YRange: &input.Range{Highest: 1}}, "rates")
	wantRefusal(t, lines("site,z,x,y,n / a,0,0,2,17 / a,1,1,3,16 / b,0,0,3,20 / b,1,1,5,21"), opts{}, "--events y")
	wantSums(t, lines(events), opts{Events: "y"}, []int{158, 14, 0, 0, 52, 12, 23, 78})
}

func TestTotalsUnderAnyLabel(t *testing.T) {
	totals := func(label string, sums []int, slip int) (rows string) {
		for i, n := range sums {
			if n > 0 {
				rows += fmt.Sprintf("%s,%d,%d,%d,%d\n", label, i/4, i/2%2, i%2, n+slip)
				slip = 0
			}
		}
		return rows
	}
	const header = "site,z,x,y,n\n"
	for seed := range 20 {
		rows, sums := siteTable(seed, 2+seed/2, siteRow)
		wantSums(t, header+rows, opts{}, sums)
		for _, file := range []string{rows + totals("合計", sums, 0), totals("合計", sums, 0) + rows, rows + totals("合計", sums, 1), totals("合計", sums, 100) + rows} {
			wantRefusal(t, header+file, opts{}, `"site"`, "--where 'site!=合計'")
			wantRefusal(t, header+file, opts{Strata: "site"}, "totals")
			wantSums(t, header+file, where("site!=合計"), sums)
		}
		wantRefusal(t, header+rows+totals("", sums, 0), opts{}, "blank")
		south, southSums := siteTable(seed+100, 3, func(site int, cell subject, n int) string { return siteRow(site+50, cell, n) })
		regions := header + rows + totals("Nord", sums, 0) + south + totals("Sud", southSums, 0)
		wantRefusal(t, regions, opts{}, "Nord")
		wantRefusal(t, regions, where("site!=Nord"), "Sud")
	}
	wantRefusal(t, lines("z,x,y,n / a,0,0,158 / a,0,1,14 / b,0,0,52 / b,0,1,12 / b,1,0,23 / b,1,1,78 / Tous,0,0,210 / Tous,0,1,26 / Tous,1,0,23 / Tous,1,1,78"), opts{}, `"Tous"`)
	wantRefusal(t, lines("z,x,y,n / "+lipidRows+" / 0,0,,172 / 1,0,,65 / 1,1,,101"), opts{}, "subtotal")
	wantRefusal(t, lines("s,z,x,y,n / a,0,0,0,158 / a,1,1,1,78 / Total,0,0,0,159 / Total,1,1,1,78"), opts{}, `"Total"`)
	wantRefusal(t, lines("z,x,y,n / "+lipidRows+" / "+lipidRows), opts{}, "line 8", "repeats")
}

func TestOutcomeAcrossColumns(t *testing.T) {
	across := opts{YColumns: []string{"Alive", "Dead"}}
	d := mustRead(t, lines("Table 2 / z,x,Dead,Alive,Total / 0,0,14 (8.1%),158,172 / 1,0,12,52,64 / 1,1,78,23,101 / Total,,104,233,337"), across)
	if got := weights(d.Table); got != lipid || !slices.Equal(d.Table.Y.Levels, across.YColumns) || d.Files[0].Rows.Analysed != 3 {
		t.Errorf("%s, %v, %v", got, d.Table.Y.Levels, d.Files)
	}
	d = mustRead(t, lines("Z,X,Y=1,Y=2,Y=5,Y=missing / 0,0,1,2,3,4 / 1,1,5,6,7,0"), opts{YColumns: []string{"Y=missing", "Y=1", "Y=2", "Y=5"}})
	if got := fmt.Sprint(weights(d.Table), d.Table.Y.Levels); got != "1 2 3 ?4 0 0 0 0 0 0 5 6 7[1 2 5]" {
		t.Error(got)
	}
	const short = "z,x,Alive,Dead,n / 0,0,5,4,10 / 1,1,3,3,6"
	wantRefusal(t, lines(short), across, "line 2", "--total n")
	across.Total = "n"
	if got := weights(mustRead(t, lines(short), across).Table); got != "5 4 ?1 0 0 0 0 3 3" {
		t.Error(got)
	}
}

func TestCountsAndProbabilitiesDoNotSendTheUserInCircles(t *testing.T) {
	const percentages = "z,x,y,v / 0,0,0,91.9 / 0,0,1,8.1 / 1,0,0,0.5 / 1,1,1,99.5"
	wantRefusal(t, lines(percentages), files(fileOpts{Count: "v"}), "--p")
	if got := weights(mustRead(t, lines(percentages), files(fileOpts{Probability: "v"})).Table); got != "919/1000 81/1000 0 0 1/200 0 0 199/200" {
		t.Error(got)
	}
	for _, weighted := range []string{"z,x,y,v / 0,0,0,158.2 / 1,1,1,14.7", "z,x,y,v / 0,0,0,58.2 / 1,1,1,14.7"} {
		_, err := read(t, lines(weighted), files(fileOpts{Probability: "v"}))
		wantError(t, err, "--weight")
		if strings.Contains(spelled(err), "--n") {
			t.Errorf("%v sends the user back", err)
		}
	}
	wantRefusal(t, lines("z,x,y,v / 0,0,0,58 / 1,1,1,14"), files(fileOpts{Probability: "v"}), "--n")
}

func TestCodesAreNotTakenForNumbers(t *testing.T) {
	random := seeded(6)
	people := drawCohort(random, 300)
	lacks := func(s subject) bool { return s.id%9 == 0 }
	for _, code := range []string{"999", "99", "88", "9999", "99.9", "-1", "-9", "-99", "998", "1000"} {
		file := people.csv("z,x,score,pills", func(s subject) string {
			if lacks(s) {
				return fmt.Sprintf("%d,%d,%s,99", s.z, s.x, code)
			}
			return fmt.Sprintf("%d,%d,%d,99", s.z, s.x, 30*s.y+random.IntN(30))
		})
		for _, options := range []opts{{Y: variable{Column: "score>=30"}}, {Y: variable{Column: "score", Cuts: []float64{30}}}} {
			wantRefusal(t, file, options, "--na score="+code, "--not-na")
			options.NA, options.Where = []string{"score=" + code}, []string{"pills==99"}
			wantCells(t, file, options, people.lacking(lacks))
		}
		wantRefusal(t, file, opts{Y: variable{Column: "score"}, YRange: &input.Range{Observed: true}}, code)
	}
	ages := people.csv("z,x,y,age", func(s subject) string { return fmt.Sprint(s.zxy(), ",", []int{20 + s.id%60, 999}[1-min(s.id%50, 1)]) })
	wantRefusal(t, ages, where("age>=18"), "--na age=999")
	wantRefusal(t, ages, files(fileOpts{NA: []string{"aeg=999"}}), `no column "aeg" for --na`)
	wantCells(t, ages, files(fileOpts{Where: []string{"age>=18"}, NotNA: []float64{999}}), people)
	mustRead(t, ages, where("age>=18", "age<120"))
}

func TestNumbersThatLookLikeCodesAreRead(t *testing.T) {
	people := drawCohort(seeded(7), 400)
	for _, c := range [][2]int{{0, 9}, {0, 99}, {0, 100}, {-9, 9}, {-30, -1}, {-5, 40}, {-2, 2}} {
		file := people.csv("z,x,v", func(s subject) string { return fmt.Sprintf("%d,%d,%d", s.z, s.x, c[0]+s.id%(c[1]-c[0]+1)) })
		mustRead(t, file, opts{Y: variable{Column: "v>-1.5"}})
	}
}

func TestLabelsBesideAComparison(t *testing.T) {
	people := drawCohort(seeded(8), 100)
	lacks := func(s subject) bool { return s.id%7 == 0 }
	with := func(labels ...string) string {
		return people.lacking(lacks).csv("z,x,estado", func(s subject) string { return fmt.Sprintf("%d,%d,%s", s.z, s.x, labels[s.y+1]) })
	}
	died := opts{Y: variable{Column: "estado==Muerto"}}
	file := with("Desconocido", "Vivo", "Muerto")
	wantRefusal(t, file, died, "Desconocido", "--na", "--y-levels 0,1")
	died.NA = []string{"desconocido"}
	wantCells(t, file, died, people.lacking(lacks))
	mustRead(t, file, opts{Y: variable{Column: "estado==Muerto", Levels: []string{"0", "1"}}})
	wantRefusal(t, with("Y", "No", "Yes"), opts{Y: variable{Column: "estado==Yes"}}, `"Y"`)
	mustRead(t, lines("z,x,y / Placebo,Placebo,0 / Low,Low,1 / High,High,1"), opts{Z: variable{Column: "z!=Placebo"}, X: variable{Column: "x!=Placebo"}})
}

func TestArmsOneAndTwoHaveNoOrder(t *testing.T) {
	const file = "z,x,y / 1,1,1 / 2,0,0"
	if !mustRead(t, lines(file), opts{}).Table.Z.Unordered {
		t.Error("arms 1 and 2 were given an order")
	}
	if z := mustRead(t, lines(file), opts{Z: variable{Levels: []string{"2", "1"}}}).Table.Z; z.Unordered || z.Levels[0] != "2" {
		t.Errorf("got %+v", z)
	}
}

func TestStrataThatCompareNobody(t *testing.T) {
	random := seeded(9)
	people := drawCohort(random, 300)
	file := people.csv("age,site,z,x,y", func(s subject) string {
		return fmt.Sprintf("%.1f,%d,%s", 20+50*random.Float64(), min(s.id-1000, 12+s.id%3), s.zxy())
	})
	wantRefusal(t, file, opts{Strata: "age"}, `"age"`, "--adjust")
	mustRead(t, file, opts{Strata: "site"}) // eleven sites of one, and three large ones
}

func TestCrossedColumns(t *testing.T) {
	const file = `sex,age,"sex,age",a,dose,x,y / F,old,k,0,5,0,0 / f,old,k,1,50,1,1 / M,old,k,0,50,0,1 / M,old,k,1,5,0,1 / M,old,k,,5,0,1`
	z := variable{Column: "a"}
	for strata, want := range map[string]string{"age,sex": "[old / F old / M]", "sex,age": "[k]", "sex,age,age": "[k / old]"} {
		if got := fmt.Sprint(mustRead(t, lines(file), opts{Z: z, Strata: strata}).Table.Strata.Levels); got != want {
			t.Errorf("%s: got %s, want %s", strata, got, want)
		}
	}
	d := mustRead(t, lines(file), opts{Z: variable{Column: "a,dose>10"}})
	if got := fmt.Sprint(d.Table.Z.Levels, d.Table.Z.Unordered, d.Excluded); got != "[0 / 0 0 / 1 1 / 0 1 / 1] true 1" {
		t.Error(got)
	}
	groups, err := input.ReadGroups(t.Context(), *streamOf("t.csv", lines(file)), "age,sex", opts{Z: z})
	must(t, err)
	if groups.Len() != 2 || groups.Label(1) != "old / M" {
		t.Errorf("%d groups", groups.Len())
	}
	mustRead(t, lines(`z,x,y / "Drug, 5 mg",1,1 / Placebo,0,0`), opts{Z: variable{Column: "z==Drug, 5 mg"}})
}

func TestDatesAreCompared(t *testing.T) {
	const file = "z,x,y,on / 0,0,0,2024-01-30 / 1,1,1,2024-01-31 13:05:00 / 1,1,0,2024-02-01"
	for test, want := range map[string]int64{"on<=2024-01-31": 2, "on>=2024-01-30": 3, "on!=2024-01-31": 2} {
		if got := mustRead(t, lines(file), where(test)).Participants; got != want {
			t.Errorf("%s keeps %d, want %d", test, got, want)
		}
	}
	wantRefusal(t, lines(file+" / 0,0,0,31/01/2024"), where("on<2024-03-01"), "line 5", "needs a date")
}
