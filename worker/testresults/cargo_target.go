package testresults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"convene/contracts/lazyregexp"
)

var (
	libtestStartLine   = lazyregexp.New(`^running (\d+) tests?$`)
	libtestResultLine  = lazyregexp.New(`\btest (.+?)(?: - (?:should panic|compile fail|compile))? +\.\.\. (.*)`)
	libtestDetailsLine = lazyregexp.New(`^---- (.+) stdout ----$`)
	libtestSummaryLine = lazyregexp.New(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;`)
	docTestLineNumber  = lazyregexp.New(`(?: -)? \(line (\d+)\)`)

	libtestStatuses = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
	libtestMarks    = map[Status]string{Passed: ".", Failed: "F", Skipped: "i"}
)

// cargoTarget reads the output of one test binary, or of one crate's doc tests.
type cargoTarget struct {
	name   string
	output boundedBuffer // but for the lines of results
	tests  []*libtestTest
	suite  *libtestSuite // that has not reached its summary; doc tests may come in several
	// miscounted says that a summary disagreed with the results that were read.
	miscounted bool
}

// libtestSuite is the output from "running 3 tests" to "test result:".
type libtestSuite struct {
	size  int
	tests map[string]*libtestTest
	// nested counts the suites that tests have started, and whose output is mixed into this one's.
	nested int
	// inDetails says that all tests have ended. Their output follows, and then a list of those that failed.
	inDetails, inFailureList bool
	detailed                 *libtestTest // whose output is being read
}

type libtestTest struct {
	name   string
	status Status // empty if the test's own output came between its name and its result
	output boundedBuffer
}

func (t *cargoTarget) isInDetails() bool { return t.suite != nil && t.suite.inDetails }

func (t *cargoTarget) isComplete() bool { return t.suite == nil && !t.miscounted }

// readLine takes the next line, and reports whether it is a test's result.
func (t *cargoTarget) readLine(text string) (Status, bool) {
	if test := t.readResult(text); test != nil && test.status != "" {
		return test.status, true
	}
	t.output.add(text + "\n")
	suite := t.suite
	start := libtestStartLine.FindStringSubmatch(text)
	summary := libtestSummaryLine.FindStringSubmatch(text)
	switch {
	case suite == nil:
		if start != nil {
			t.suite = &libtestSuite{size: atoi(start[1]), tests: map[string]*libtestTest{}}
		}
	case start != nil && !suite.inDetails:
		suite.nested++
	case suite.nested > 0:
		if summary != nil {
			suite.nested--
		}
	case summary != nil && suite.detailed == nil:
		t.endSuite(map[Status]int{Passed: atoi(summary[1]), Failed: atoi(summary[2]), Skipped: atoi(summary[3])})
	default:
		suite.readDetails(text)
	}
	return "", false
}

// readResult returns the test that a line names, if any.
func (t *cargoTarget) readResult(text string) *libtestTest {
	if t.suite == nil || t.suite.inDetails || t.suite.nested > 0 {
		return nil
	}
	match := libtestResultLine.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	result, reason, _ := strings.Cut(match[2], ", ")
	test := &libtestTest{name: match[1], status: libtestStatuses[result]}
	if test.status == Skipped {
		test.output.add(reason)
	}
	t.suite.tests[test.name] = test
	t.tests = append(t.tests, test)
	return test
}

func (s *libtestSuite) readDetails(text string) {
	heading := libtestDetailsLine.FindStringSubmatch(text)
	listed := s.tests[strings.TrimPrefix(text, "    ")]
	switch {
	case text == "failures:" || text == "successes:":
		s.inDetails = true
		s.inFailureList = text == "failures:"
		s.detailed = nil
	case heading != nil && s.tests[heading[1]] != nil:
		s.inFailureList = false
		s.detailed = s.tests[heading[1]]
	case s.inFailureList && listed != nil:
		listed.status = Failed
	case s.detailed != nil:
		s.detailed.output.add(text + "\n")
	}
}

func (t *cargoTarget) endSuite(summary map[Status]int) {
	counts := map[Status]int{Passed: 0, Failed: 0, Skipped: 0}
	for _, test := range t.suite.tests {
		test.status = cmp.Or(test.status, Passed)
		counts[test.status]++
	}
	if !maps.Equal(counts, summary) || len(t.suite.tests) != t.suite.size {
		t.miscounted = true
	}
	t.suite = nil
}

// results returns the tests whose status is known.
func (t *cargoTarget) results() []Test {
	// A doc test's name holds its line. It gets its place among the tests of its item instead.
	slices.SortStableFunc(t.tests, func(a, b *libtestTest) int { return a.docLine() - b.docLine() })
	seen := map[string]int{}
	var results []Test
	for _, test := range t.tests {
		result := Test{Name: docTestLineNumber.ReplaceAllString(test.name, ""), Status: test.status}
		seen[result.Name]++
		if place := seen[result.Name]; place > 1 {
			result.Name += fmt.Sprintf(" #%d", place)
		}
		if test.status != Passed {
			result.Output = strings.TrimSpace(test.output.String())
		}
		if test.status == Failed && result.Output == "" {
			result.Output = t.output.String() // as with --nocapture
		}
		if test.status != "" {
			results = append(results, result)
		}
	}
	return results
}

func (t *libtestTest) docLine() int {
	if match := docTestLineNumber.FindStringSubmatch(t.name); match != nil {
		return atoi(match[1])
	}
	return 0
}

// atoi converts digits that a pattern has matched.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
