//go:build chaos

package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"convene/internal/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// A fault is what interrupts a command.
type fault string

const (
	sigkill  fault = "SIGKILL"   // of convene, or of its process group
	powerCut fault = "power cut" // every process ends, what was not flushed is lost, and the boot id changes
	fullDisk fault = "full disk" // no room is left until the command has ended
)

// A violationKind is a way in which convene breaks a guarantee. None may ever be seen.
type violationKind string

const (
	lostWork        violationKind = "lost"       // a file, an item or a message
	repeated        violationKind = "repeated"   // a finished call, an item, a landing or a message
	wrongBranch     violationKind = "branch"     // it is at a commit where it may not be
	changedCheckout violationKind = "checkout"   // the user's files are not as they must be
	survivor        violationKind = "survivors"  // a process outlived convene
	unfinished      violationKind = "unfinished" // going on did not finish the job
)

var violationKinds = []violationKind{lostWork, repeated, wrongBranch, changedCheckout, survivor, unfinished}

// A scenario is one command under one fault.
type scenario struct {
	command string
	fault   fault
	// share is its part of the kills, relative to the other scenarios.
	share int
	// play plays one round, on a machine that has the files in this folder of testdata.
	play  func(*machine)
	files string

	wantKills, kills, rounds int
	violations               map[violationKind]int
	// usualTime is how long the command took when it was last left alone. It sets the time scale on any machine.
	usualTime time.Duration
	// slowestExit is the longest that any process outlived convene.
	slowestExit time.Duration
	took        time.Duration
}

// allScenarios have 30 shares, so that as many kills cover them all.
func allScenarios() []*scenario {
	return []*scenario{
		{command: "run", fault: sigkill, share: 4, play: playRun, files: "run"},
		{command: "run", fault: powerCut, share: 2, play: playRun, files: "run"},
		{command: "queue", fault: sigkill, share: 4, play: playQueue, files: "queue"},
		{command: "queue", fault: powerCut, share: 3, play: playQueue, files: "queue"},
		{command: "queue", fault: fullDisk, share: 1, play: playQueue, files: "queue"},
		{command: "land", fault: sigkill, share: 2, play: playLand, files: "deliver"},
		{command: "land", fault: powerCut, share: 2, play: playLand, files: "deliver"},
		{command: "apply", fault: sigkill, share: 3, play: playApply, files: "deliver"},
		{command: "apply", fault: powerCut, share: 3, play: playApply, files: "deliver"},
		{command: "apply", fault: fullDisk, share: 1, play: playApply, files: "deliver"},
		{command: "tell", fault: sigkill, share: 3, play: playTell, files: "tell"},
		{command: "tell", fault: powerCut, share: 2, play: playTell, files: "tell"},
	}
}

func TestChaos(t *testing.T) {
	seed := intFromEnv(t, "CHAOS_SEED", "1")
	sandbox.Binary(t) // so that building it is no part of a command's time
	noDisk := probeDisk(t)
	isPossible := func(s *scenario) bool { return s.fault == sigkill || noDisk == nil }
	scenarios := allScenarios()
	divideKills(scenarios, intFromEnv(t, "CHAOS_KILLS", "1000"), isPossible)
	t.Cleanup(func() { t.Log("\n" + table(scenarios)) })

	for i, s := range scenarios {
		t.Run(s.command+","+string(s.fault), func(t *testing.T) {
			if !isPossible(s) {
				t.Skipf("no disk of its own can be mounted here: %v", noDisk)
			}
			t.Parallel()
			s.playRounds(t, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
		})
	}
}

// divideKills deals the kills out by share, among the scenarios that can run here.
func divideKills(scenarios []*scenario, kills int, isPossible func(*scenario) bool) {
	for kills > 0 {
		for _, s := range scenarios {
			if isPossible(s) {
				dealt := min(s.share, kills)
				s.wantKills += dealt
				kills -= dealt
			}
		}
	}
}

// playRounds plays until the scenario has had its kills, or a round fails.
func (s *scenario) playRounds(t *testing.T, random *rand.Rand) {
	began := time.Now()
	for s.kills < s.wantKills && !t.Failed() {
		before := s.rounds
		t.Run(fmt.Sprint("round ", s.rounds+1), func(t *testing.T) {
			s.rounds++
			s.play(newMachine(t, s, random))
		})
		if s.rounds == before {
			break // -run leaves it out
		}
	}
	s.took = time.Since(began)
}

// table returns the kills and the violations of each scenario, and of all.
func table(scenarios []*scenario) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "command\tfault\tkills\trounds")
	for _, kind := range violationKinds {
		fmt.Fprint(columns, "\t", kind)
	}
	fmt.Fprintln(columns, "\tslowest exit\ttime")
	total := &scenario{command: "all", violations: map[violationKind]int{}}
	for _, s := range scenarios {
		total.kills += s.kills
		total.rounds += s.rounds
		total.slowestExit = max(total.slowestExit, s.slowestExit)
		total.took += s.took
		for kind, count := range s.violations {
			total.violations[kind] += count
		}
		fmt.Fprintln(columns, s.row())
	}
	fmt.Fprintln(columns, total.row())
	_ = columns.Flush() // a strings.Builder takes everything
	return text.String()
}

func (s *scenario) row() string {
	row := fmt.Sprintf("%s\t%s\t%d\t%d", s.command, s.fault, s.kills, s.rounds)
	if s.rounds == 0 {
		return row + strings.Repeat("\t-", len(violationKinds)) + "\t-\tskipped"
	}
	for _, kind := range violationKinds {
		row += fmt.Sprint("\t", s.violations[kind])
	}
	return row + fmt.Sprintf("\t%v\t%v", s.slowestExit.Round(time.Millisecond), s.took.Round(time.Second))
}

func intFromEnv(t *testing.T, name, fallback string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), fallback))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
