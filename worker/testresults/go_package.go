package testresults

import (
	"bytes"
	"strings"

	"convene/contracts/lazyregexp"
)

const (
	// goIndent starts each line that a test logs, and is added for each level of subtests.
	goIndent = "    "
	// goChunkSize is the least size of an event that holds only a part of a long line.
	goChunkSize = 1020
)

var (
	//nolint:misspell // Go's own spelling
	goProgressLine = lazyregexp.New(`^=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) `)
	goResultLine   = lazyregexp.New(`^ *--- (PASS|FAIL|SKIP): (\S+) \(`)
	goCrashLine    = lazyregexp.New(`^(panic: |fatal error: |signal: |SIG[A-Z]+: |\*\*\* Test killed)`)
)

// goPackage is the state of one package's test binary.
type goPackage struct {
	path    string
	verbose bool
	status  Status             // empty until it has ended
	tests   map[string]*goTest // that have not ended

	text     bytes.Buffer // what plain go test shows, and has not been printed yet
	partial  string       // the start of a long line
	lastLine string
	output   boundedBuffer  // that belongs to no test
	crash    *boundedBuffer // the output from what looks like a crash, unless the tests then ran to their end

	ranAllTests, hasFailedTest, hasFailedBenchmark bool
}

type goTest struct {
	name   string
	paused bool
	output boundedBuffer

	// Plain go test holds these back until the test ends, and shows them in this order.
	resultLine     string
	logs, subtests strings.Builder
	afterResult    strings.Builder // such as a panic, or what an example got
}

// addOutput takes the text of an event. test is nil if it belongs to none.
func (p *goPackage) addOutput(test *goTest, text string) {
	if len(text) >= goChunkSize && !strings.HasSuffix(text, "\n") {
		p.partial += text
		return
	}
	line := p.partial + text
	p.partial = ""
	p.lastLine = line
	p.watchForCrash(line)
	switch {
	case goProgressLine.MatchString(line):
		if p.verbose {
			p.text.WriteString(line)
		}
	case test == nil:
		p.text.WriteString(line)
		p.output.add(line)
	case isResultOf(test, line):
		test.resultLine = strings.TrimLeft(line, " ")
	default:
		test.output.add(line)
		p.showTestLine(test, line)
	}
}

func isResultOf(test *goTest, line string) bool {
	match := goResultLine.FindStringSubmatch(line)
	return match != nil && match[2] == test.name
}

func (p *goPackage) showTestLine(test *goTest, line string) {
	switch {
	case test.resultLine != "":
		test.afterResult.WriteString(line)
	case strings.HasPrefix(line, goIndent) && !p.verbose:
		test.logs.WriteString(line)
	default:
		p.text.WriteString(line)
	}
}

func (p *goPackage) watchForCrash(line string) {
	if line == "PASS\n" || line == "FAIL\n" {
		p.ranAllTests = true
		p.crash = nil
	}
	if p.crash == nil && (goCrashLine.MatchString(line) || sanitizerReport.MatchString(line)) {
		p.crash = &boundedBuffer{}
	}
	if p.crash != nil {
		p.crash.add(line)
	}
}

func (p *goPackage) endTest(test *goTest, status Status) {
	delete(p.tests, test.name)
	p.hasFailedTest = p.hasFailedTest || status == Failed
	if p.verbose || status == Failed {
		p.showResult(test)
	}
	p.text.WriteString(test.afterResult.String())
}

func (p *goPackage) showResult(test *goTest) {
	result := test.resultLine + test.logs.String() + test.subtests.String()
	// A subtest's own name may hold slashes.
	for name := test.name; strings.Contains(name, "/"); {
		name = name[:strings.LastIndex(name, "/")]
		if parent := p.tests[name]; parent != nil {
			for line := range strings.Lines(result) {
				parent.subtests.WriteString(goIndent + line)
			}
			return
		}
	}
	p.text.WriteString(result)
}

// isIncomplete reports whether a package that has just ended left tests out, or failed for another reason than a test.
func (p *goPackage) isIncomplete(status Status) bool {
	if len(p.tests) > 0 {
		return true
	}
	onlyTestsFailed := p.hasFailedTest && p.ranAllTests && p.crash == nil && !p.hasFailedBenchmark
	return status == Failed && !onlyTestsFailed
}
