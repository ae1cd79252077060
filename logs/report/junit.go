package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

type junitReport struct {
	XMLName xml.Name        `xml:"testsuites"`
	Name    contracts.RunID `xml:"name,attr"`
	Suites  []junitSuite    `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes the outcome, each item, each call and each check as a test case.
// The report has a failure or an error exactly when the run is not done.
func JUnit(w io.Writer, s Subject) error {
	result := s.Result()
	run := junitSuite{Name: "run"}
	run.add(outcomeCase(s.Run, result))
	steps := junitSuite{Name: "steps"}
	for _, step := range result.Steps {
		steps.add(stepCase(step, s.Step(step.ID).Text, result.Outcome))
	}
	checks := junitSuite{Name: "checks"}
	for _, check := range result.Checks {
		checks.add(checkCase(check, result.Outcome))
	}

	suites := []junitSuite{run, steps, checks}
	items := junitSuite{Name: "items"}
	for _, item := range s.ItemAccounts() {
		items.add(itemCase(item, result.Outcome))
	}
	if items.Tests > 0 {
		suites = slices.Insert(suites, 1, items)
	}

	encoded, err := xml.MarshalIndent(junitReport{Name: result.Run, Suites: suites}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	return err
}

func outcomeCase(run *logs.Run, result logs.Result) junitCase {
	c := junitCase{Name: result.Flow, Time: run.Duration().Seconds()}
	message := newJUnitMessage(describeOutcome(run, result), result.Summary)
	if result.Outcome == contracts.Failed {
		c.Failure = message
	} else if result.Outcome != contracts.Done {
		c.Error = message
	}
	for _, reason := range run.WhyUnverified() {
		c.Output += "Not verified: " + reason + "\n"
	}
	return c
}

func itemCase(item logs.ItemAccount, runOutcome contracts.Outcome) junitCase {
	c := junitCase{Name: string(item.ID) + " " + item.Title, Time: item.Duration.Seconds()}
	switch {
	case item.Status.IsIn():
		c.Output = item.Status.Label() + ": " + item.Evidence()
	case item.Status == contracts.ItemFailed && runOutcome != contracts.Done:
		c.Failure = newJUnitMessage(item.Evidence(), item.Reason)
	default:
		c.Skipped = newJUnitMessage(item.Status.Label(), item.Reason)
	}
	return c
}

func stepCase(step logs.StepResult, detail string, runOutcome contracts.Outcome) junitCase {
	c := junitCase{Name: string(step.ID), Time: float64(step.DurationMS) / 1000}
	switch {
	case step.Status == contracts.StepFailed && runOutcome != contracts.Done:
		c.Failure = newJUnitMessage(textutil.FirstLine(detail), detail+"\nSee "+step.Log)
	case step.Status == contracts.StepFailed:
		c.Skipped = newJUnitMessage("it failed, and the run got past that", detail)
	case step.Status != contracts.StepDone:
		c.Skipped = newJUnitMessage(string(step.Status), detail)
	}
	return c
}

// checkCase counts a check as skipped if it neither verifies the work nor stopped the run.
func checkCase(check contracts.CheckRun, runOutcome contracts.Outcome) junitCase {
	c := junitCase{Name: check.Label(), Output: evidenceWithNames(check)}
	message := newJUnitMessage(evidence(check), check.Output)
	switch {
	case check.Verifies():
	case check.Status == contracts.CheckPassed:
		c.Skipped = newJUnitMessage("not verified", check.Unverified)
	case !check.Fails() || runOutcome == contracts.Done:
		c.Skipped = message
	case check.Status == contracts.CheckCouldNotRun:
		c.Error = message
	default:
		c.Failure = message
	}
	return c
}

// evidenceWithNames returns a check's evidence, and a line for each test that fails, is flaky or is gone.
func evidenceWithNames(check contracts.CheckRun) string {
	lines := []string{evidence(check)}
	for _, list := range logs.TestLists(check) {
		for _, name := range list.Names {
			lines = append(lines, list.Title+": "+strings.Join(strings.Fields(name), " "))
		}
	}
	return strings.Join(lines, "\n")
}

func newJUnitMessage(summary, detail string) *junitMessage {
	return &junitMessage{Message: textutil.SanitizeForCI(summary), Text: textutil.SanitizeForCI(detail)}
}

func (s *junitSuite) add(c junitCase) {
	c.Class = "convene." + s.Name
	c.Name = textutil.SanitizeForCI(c.Name)
	c.Output = textutil.SanitizeForCI(c.Output)
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}
