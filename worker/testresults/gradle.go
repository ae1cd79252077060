package testresults

import (
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"convene/contracts/lazyregexp"
)

//go:embed gradle
var gradleScripts embed.FS

var (
	gradleNoRunFlag = lazyregexp.New(`^(--dry-run|-m|--test-dry-run|--stop|--status|--version|-v|--help|-h)$`)
	gradleTestTask  = lazyregexp.New(`(^|:)(\w*[tT]est|check|build)$`)

	gradleNoTests = lazyregexp.New(`No tests found for given includes|did not discover any tests`)
	gradleCrash   = lazyregexp.New(`Gradle Test Executor \d+' finished with non-zero exit value`)
)

const (
	gradleTestFailure = "There were failing tests"
	gradleTasksFile   = "tasks.json"
)

// gradleTask is what gradle/listener.gradle writes of one task.
type gradleTask struct {
	Path string
	// Succeeded holds also for a task that was up to date or came from the cache, whose old reports are valid.
	Ended, Succeeded bool
	Failure          string

	// The rest is set only for a task that runs tests.
	FailFast bool
	Dir      string // of its project
	Reports  string // the folder of its XML reports, if it writes any
}

// gradleRun takes the arguments of Gradle, and those of java before them if it is java that is wrapped.
func gradleRun(javaArgs, args []string) wrappedRun {
	if slices.ContainsFunc(args, gradleNoRunFlag.MatchString) {
		return nil
	}
	return func(w *wrapper) (int, *runnerEnd) { return runGradle(w, javaArgs, args) }
}

func runGradle(w *wrapper, javaArgs, args []string) (int, *runnerEnd) {
	dir, err := prepareGradle(w)
	if err != nil {
		return w.run(slices.Concat(javaArgs, args), os.Stdout, os.Stderr), nil
	}
	added := []string{"--init-script", filepath.Join(dir, "gradle", "init.gradle")}
	// Not ignoreFailures: the task would then be up to date, and pass, in a later build without it.
	if w.KeepGoing && !slices.Contains(args, "--no-continue") && !mayPublish(args) {
		added = append(added, "--continue")
	}
	var stderr boundedBuffer
	code := w.run(slices.Concat(javaArgs, added, args), os.Stdout, io.MultiWriter(os.Stderr, &stderr))

	tasks, err := readGradleTasks(filepath.Join(dir, gradleTasksFile))
	if err != nil {
		if code != 0 && slices.ContainsFunc(args, gradleTestTask.MatchString) {
			return code, &runnerEnd{Incomplete: true, Errors: stderr.String()} // it failed before its first task
		}
		return code, nil
	}
	hasReports := func(task gradleTask) bool { return task.Reports != "" }
	if !slices.ContainsFunc(tasks, hasReports) {
		return code, nil
	}
	return code, recordGradleTasks(w, tasks, code, &stderr)
}

func recordGradleTasks(w *wrapper, tasks []gradleTask, code int, stderr *boundedBuffer) *runnerEnd {
	hasFailure := func(task gradleTask) bool { return task.Failure != "" }
	end := &runnerEnd{Incomplete: code != 0 && !slices.ContainsFunc(tasks, hasFailure)}
	for _, task := range tasks {
		if err := task.record(w); err != nil {
			end.Incomplete = true
			stderr.add(err.Error() + "\n")
		}
		end.Crashed = end.Crashed || gradleCrash.MatchString(task.Failure)
	}
	end.Errors = stderr.String()
	return end
}

// prepareGradle writes the scripts to a new folder, which it returns, and sets the variables that they read.
func prepareGradle(w *wrapper) (string, error) {
	dir, err := os.MkdirTemp(filepath.Dir(w.Results), "gradle-")
	if err != nil {
		return "", err
	}
	if err := os.Setenv("CONVENE_GRADLE_TASKS", filepath.Join(dir, gradleTasksFile)); err != nil {
		return "", err
	}
	if err := os.Setenv("CONVENE_GRADLE_KEEP_GOING", strconv.FormatBool(w.KeepGoing)); err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, gradleScripts)
}

func readGradleTasks(path string) ([]gradleTask, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tasks []gradleTask
	err = json.Unmarshal(content, &tasks)
	return tasks, err
}

// record records the task's tests, if it has any. An error says why the build is incomplete.
func (t gradleTask) record(w *wrapper) error {
	testsFailed := t.Reports != "" && strings.Contains(t.Failure, gradleTestFailure)
	switch {
	case !t.Ended:
		return fmt.Errorf("%s did not run", t.Path)
	case gradleNoTests.MatchString(t.Failure):
		return nil
	case t.Failure != "" && !testsFailed, gradleCrash.MatchString(t.Failure):
		return fmt.Errorf("%s failed", t.Path)
	case t.Reports == "", !t.Succeeded && !testsFailed:
		return nil
	}
	reports, _ := fs.Glob(os.DirFS(t.Reports), "TEST-*.xml")
	for _, report := range reports {
		if err := w.addJUnit(t.Path, t.Dir, filepath.Join(t.Reports, report)); err != nil {
			return err
		}
	}
	if testsFailed && t.FailFast {
		return fmt.Errorf("%s stopped at the first failure", t.Path)
	}
	return nil
}
