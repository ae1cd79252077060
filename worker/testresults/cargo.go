package testresults

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"convene/contracts/lazyregexp"
)

// Stable Rust has no format for test results but text. Cargo's own JSON says which source each test binary is from.

var (
	// cargoUnreadableFlag matches the flags with which no test runs, or the output has another form.
	cargoUnreadableFlag = lazyregexp.New(`^(--no-run|--list|--help|-h|--message-format|--format)(=|$)`)
	// cargoTargetFlag matches the flags that leave the doc tests out.
	cargoTargetFlag = lazyregexp.New(`^--(lib|bins?|tests?|examples?|bench(es)?|all-targets)(=|$)`)

	cargoStatusLine = lazyregexp.New(`^ +(Compiling|Finished|Running|Doc-tests|Updating|Locking|Download|Blocking)`)
	cargoDocLine    = lazyregexp.New(`^ +Doc-tests (\S+)$`)
	cargoBinaryName = lazyregexp.New(`[\w-]+-[0-9a-f]{16}\b`)
	cargoFailedLine = lazyregexp.New(`error: (test|doctest) failed, to rerun pass`)
	cargoSignalLine = lazyregexp.New(`process didn't exit successfully: .*\(signal: `)
)

// cargoDocSuffix follows a crate's name, in the names of its doc tests.
const cargoDocSuffix = " doc-tests"

func isCargoQuietFlag(arg string) bool { return arg == "-q" || arg == "--quiet" }

func cargoRun(args []string) wrappedRun {
	verb := 0
	for verb < len(args) && strings.IndexAny(args[verb], "+-") == 0 {
		if slices.Contains([]string{"--color", "--config", "-C", "-Z"}, args[verb]) {
			verb++
		}
		verb++
	}
	isTest := verb < len(args) && (args[verb] == "test" || args[verb] == "t")
	if !isTest || slices.ContainsFunc(args, cargoUnreadableFlag.MatchString) {
		return nil
	}
	return func(w *wrapper) (int, *runnerEnd) { return runCargo(w, args[:verb+1], args[verb+1:]) }
}

func runCargo(w *wrapper, head, tail []string) (int, *runnerEnd) {
	added := []string{"--message-format=json-render-diagnostics"}
	if w.KeepGoing && !slices.Contains(tail, "--no-fail-fast") {
		added = append(added, "--no-fail-fast")
	}
	args := slices.Concat(head, added, tail)
	if !slices.Contains(args, "--") {
		args = append(args, cargoFilters(w.Only)...)
	}
	output := &cargoOutput{
		wrapper:     w,
		quiet:       slices.ContainsFunc(args, isCargoQuietFlag),
		hasDocTests: !slices.ContainsFunc(args, cargoTargetFlag.MatchString),
		sources:     map[string]string{},
		waiting:     map[string]bool{},
	}
	if os.Getenv("CARGO_TERM_QUIET") == "true" {
		output.quiet = true
	}
	_ = os.Setenv("CARGO_TERM_QUIET", "false") // over any in cargo's settings
	// Only one pipe for both streams keeps cargo's "Running" lines in order with the tests that they announce.
	lines := &lineWriter{handle: output.handleLine}
	keptGoing := slices.Contains(args, "--no-fail-fast")
	code := w.run(slices.DeleteFunc(args, isCargoQuietFlag), lines, lines)
	lines.flush()
	return code, output.finish(code, keptGoing)
}

// cargoFilters returns the arguments that select the wanted tests, or none for all tests.
func cargoFilters(only []string) []string {
	var filters []string
	for _, name := range only {
		if strings.Contains(name, cargoDocSuffix+" ") {
			return nil // rustdoc splits a filter at its spaces
		}
		if _, test, ok := strings.Cut(name, ".rs "); ok {
			filters = append(filters, test)
		}
	}
	if len(filters) == 0 || len(strings.Join(filters, " ")) > maxFilterSize {
		return nil
	}
	return append([]string{"--"}, filters...)
}

// cargoMessage is a line of cargo's JSON, all of which comes before the first test.
type cargoMessage struct {
	Reason     string
	PackageID  string `json:"package_id"`
	Executable string
	Profile    struct{ Test bool }
	Target     struct {
		Name    string
		Source  string `json:"src_path"`
		Doctest bool
	}
}

// cargoOutput reads the output of one cargo test, and prints it without the JSON.
type cargoOutput struct {
	wrapper *wrapper
	// quiet says that the command had -q. That would hide the names of the tests, so it is imitated instead.
	quiet       bool
	hasDocTests bool

	built   bool
	sources map[string]string // of each test binary, by its file's name
	waiting map[string]bool   // the names of the targets that have not started
	target  *cargoTarget      // that is running

	errors        boundedBuffer
	end           runnerEnd
	hasFailedTest bool
}

func (c *cargoOutput) handleLine(line string) {
	if !c.built && c.readMessage(line) {
		return
	}
	text := strings.TrimSuffix(ansi.Strip(line), "\n")
	if name := c.announcedTarget(text); name != "" {
		c.endTarget(false)
		delete(c.waiting, name)
		c.target = &cargoTarget{name: name}
		c.printStatus(line)
		return
	}
	if c.target != nil && cargoFailedLine.MatchString(text) && !c.target.isInDetails() {
		c.endTarget(true)
	}
	switch {
	case c.target != nil:
		result, isResult := c.target.readLine(text)
		if isResult && c.quiet {
			line = libtestMarks[result]
		}
		fmt.Fprint(os.Stdout, line)
	case cargoStatusLine.MatchString(text):
		c.printStatus(line)
	default:
		c.end.Crashed = c.end.Crashed || cargoSignalLine.MatchString(text)
		c.errors.add(text + "\n")
		fmt.Fprint(os.Stderr, line)
	}
}

func (c *cargoOutput) printStatus(line string) {
	if !c.quiet {
		fmt.Fprint(os.Stderr, line)
	}
}

// readMessage reports whether line is JSON from cargo.
func (c *cargoOutput) readMessage(line string) bool {
	var message cargoMessage
	if err := json.Unmarshal([]byte(line), &message); err != nil || message.Reason == "" {
		return false
	}
	c.built = message.Reason == "build-finished"
	if message.Profile.Test && message.Executable != "" {
		source := c.wrapper.relative(filepath.Clean(message.Target.Source))
		c.sources[filepath.Base(message.Executable)] = source
		c.waiting[source] = true
	}
	isLocal := strings.Contains(message.PackageID, "path+file:")
	if c.hasDocTests && message.Target.Doctest && isLocal {
		c.waiting[cargoDocTarget(message.Target.Name)] = true
	}
	return true
}

func cargoDocTarget(crate string) string { return strings.ReplaceAll(crate, "-", "_") + cargoDocSuffix }

// announcedTarget returns the name of the target that cargo says it is about to run, if any.
func (c *cargoOutput) announcedTarget(text string) string {
	if match := cargoDocLine.FindStringSubmatch(text); match != nil && c.waiting[cargoDocTarget(match[1])] {
		return cargoDocTarget(match[1])
	}
	if !c.built || !strings.Contains(text, "     Running ") {
		return ""
	}
	for _, binary := range cargoBinaryName.FindAllString(text, -1) {
		if source, ok := c.sources[binary]; ok {
			return source
		}
	}
	return ""
}

func (c *cargoOutput) endTarget(failed bool) {
	target := c.target
	if target == nil {
		return
	}
	c.target = nil
	hasFailedTest := false
	for _, test := range target.results() {
		hasFailedTest = hasFailedTest || test.Status == Failed
		if test.Status == Skipped {
			test.Files = rustFiles(c.wrapper.Root, target.name, test.Name)
		}
		test.Name = target.name + " " + test.Name
		c.wrapper.addTest(test)
	}
	c.hasFailedTest = c.hasFailedTest || hasFailedTest
	output := target.output.String()
	hasReport := failed && sanitizerReport.MatchString(output)
	c.end.Crashed = c.end.Crashed || hasReport
	if !target.isComplete() || hasReport || failed && !hasFailedTest {
		c.end.Incomplete = true
		c.errors.add(target.name + ":\n" + output)
	}
}

func (c *cargoOutput) finish(code int, keptGoing bool) *runnerEnd {
	c.endTarget(false)
	stoppedEarly := c.hasFailedTest && !keptGoing && len(c.waiting) > 0
	if stoppedEarly {
		c.errors.add("cargo stopped before " + strings.Join(slices.Sorted(maps.Keys(c.waiting)), ", "))
	}
	failedOtherwise := code != 0 && !c.hasFailedTest
	c.end.Incomplete = c.end.Incomplete || c.end.Crashed || stoppedEarly || failedOtherwise
	c.end.Errors = c.errors.String()
	return &c.end
}

// rustFiles returns a target's source, and the files of the modules that a test is in.
func rustFiles(root, source, test string) []string {
	if strings.HasSuffix(source, cargoDocSuffix) {
		return nil
	}
	files := []string{source}
	module := filepath.Dir(source)
	for name := range strings.SplitSeq(test, "::") {
		module = filepath.Join(module, name)
		for _, file := range []string{module + ".rs", filepath.Join(module, "mod.rs")} {
			if _, err := os.Stat(filepath.Join(root, file)); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}
