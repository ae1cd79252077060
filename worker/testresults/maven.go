package testresults

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/charmbracelet/x/ansi"

	"convene/contracts/lazyregexp"
)

var (
	mavenTestGoal = lazyregexp.New(
		`^(test|prepare-package|package|(\w+-)?integration-test|verify|install|deploy|.*(surefire|failsafe).*:.*test)$`)
	mavenSkipFlag = lazyregexp.New(`^-D(skipTests|maven\.test\.skip)(=true)?$`)

	mavenFailedGoal  = lazyregexp.New(`^\[ERROR\] Failed to execute goal `)
	mavenTestFailure = lazyregexp.New(
		`(surefire|failsafe)-plugin.* on project \S+:( There are test failures| No tests (were executed|matching)|$)`)
	mavenSkippedModule = lazyregexp.New(`^\[INFO\] .* SKIPPED$`)
	mavenTestsRan      = lazyregexp.New(`Tests run: [1-9]`)
	mavenCrash         = lazyregexp.New(`^(\[ERROR\] .*)?The forked VM terminated without properly saying`)
	mavenForkError     = lazyregexp.New(`^(\[ERROR\] .*)?There was (an error|a timeout).* in the fork`)
)

var mavenKeepGoingFlags = []string{"-Dmaven.test.failure.ignore=true", "-Dsurefire.failIfNoSpecifiedTests=false"}

// mavenRun takes the arguments of Maven, and those of java before them if it is java that is wrapped.
func mavenRun(javaArgs, args []string) wrappedRun {
	if !slices.ContainsFunc(args, mavenTestGoal.MatchString) || slices.ContainsFunc(args, mavenSkipFlag.MatchString) {
		return nil
	}
	return func(w *wrapper) (int, *runnerEnd) { return runMaven(w, javaArgs, args) }
}

func runMaven(w *wrapper, javaArgs, args []string) (int, *runnerEnd) {
	if w.KeepGoing && !mayPublish(args) {
		args = slices.Concat(args, mavenKeepGoingFlags)
	}
	oldReports := statFiles(findMavenFiles(w.realRoot).reports)
	var log mavenLog
	lines := &lineWriter{handle: log.readLine}
	var stderr boundedBuffer
	code := w.run(slices.Concat(javaArgs, args), io.MultiWriter(os.Stdout, lines), io.MultiWriter(os.Stderr, &stderr))
	lines.flush()

	files := findMavenFiles(w.realRoot)
	reports := oldReports.changed(files.reports)
	if len(reports) == 0 && log.ranTests && !log.forkFailed {
		return code, nil // the project turns the reports off, or puts them elsewhere
	}
	stoppedBuild := code != 0 && !log.ranEverything(args, len(files.poms))
	stoppedTests := log.hasFailedTest && files.maySkipAfterFailure(args)
	end := &runnerEnd{Incomplete: log.forkFailed || stoppedBuild || stoppedTests, Crashed: log.crashed}
	for _, report := range reports {
		dir := filepath.Dir(filepath.Dir(filepath.Dir(report)))
		module := strings.TrimSuffix(w.relative(dir+"/"), "/")
		if err := w.addJUnit(module, dir, report); err != nil {
			end.Incomplete = true
			log.errors.add(err.Error() + "\n")
		}
	}
	end.Errors = boundOutput(log.errors.String() + stderr.String())
	if w.KeepGoing && log.forkFailed {
		code = max(code, 1) // Surefire ignores this along with the failures of tests
	}
	return code, end
}

// mavenLog is what Maven's output says and its reports do not.
type mavenLog struct {
	errors boundedBuffer

	ranTests, hasFailedTest         bool
	testGoalFailed, otherGoalFailed bool
	forkFailed, crashed             bool
	hasSummary, skippedModules      bool
}

func (l *mavenLog) readLine(line string) {
	text := strings.TrimSpace(ansi.Strip(line))
	isCrash := mavenCrash.MatchString(text)
	isForkError := isCrash || mavenForkError.MatchString(text)
	if strings.HasPrefix(text, "[ERROR]") || isForkError || mavenSkippedModule.MatchString(text) {
		l.errors.add(text + "\n")
	}
	switch {
	case isForkError:
		l.forkFailed = true
		l.crashed = l.crashed || isCrash
	case mavenFailedGoal.MatchString(text) && mavenTestFailure.MatchString(text):
		l.testGoalFailed = true
	case mavenFailedGoal.MatchString(text):
		l.otherGoalFailed = true
	case mavenSkippedModule.MatchString(text):
		l.skippedModules = true
	case strings.Contains(text, "BUILD FAILURE"):
		l.hasSummary = true
	case mavenTestsRan.MatchString(text):
		l.ranTests = true
		l.hasFailedTest = l.hasFailedTest || !strings.Contains(text, "Failures: 0, Errors: 0")
	}
}

// ranEverything reports whether a build that failed did so because of tests, and with nothing left to do.
func (l *mavenLog) ranEverything(args []string, modules int) bool {
	isLaterGoal := func(arg string) bool { return arg != "test" && mavenTestGoal.MatchString(arg) }
	mayHaveSkippedModules := l.skippedModules || modules > 1 && !l.hasSummary // -q hides the summary
	onlyTestsFailed := l.testGoalFailed && !l.otherGoalFailed
	return onlyTestsFailed && !mayHaveSkippedModules && !slices.ContainsFunc(args, isLaterGoal)
}

type mavenFiles struct{ poms, reports []string }

func findMavenFiles(root string) mavenFiles {
	var files mavenFiles
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return nil
		}
		name := entry.Name()
		switch {
		case name == "pom.xml":
			files.poms = append(files.poms, path)
		case !entry.IsDir():
		case name == "target":
			reports, _ := doublestar.Glob(os.DirFS(path), "{surefire,failsafe}-reports/TEST-*.xml")
			for _, report := range reports {
				files.reports = append(files.reports, filepath.Join(path, report))
			}
			return fs.SkipDir
		case name == "node_modules", strings.HasPrefix(name, "."):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// maySkipAfterFailure reports whether Surefire may have been told to stop early, which its output does not say.
func (f mavenFiles) maySkipAfterFailure(args []string) bool {
	const setting = "skipAfterFailureCount"
	return strings.Contains(strings.Join(args, " "), setting) || slices.ContainsFunc(f.poms, func(path string) bool {
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte(setting))
	})
}
