package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"convene/contracts"
)

// applyFixture is a user's checkout, and the results of a run and its follow-ups.
type applyFixture struct {
	t        *testing.T
	repo     *Repo
	results  lineage
	warnings []string
}

// newApplyFixture runs a shell script in a new repository, and commits what it makes.
func newApplyFixture(t *testing.T, setup string) *applyFixture {
	t.Helper()
	oldMask := unix.Umask(0o022)
	t.Cleanup(func() { unix.Umask(oldMask) })
	first, _ := openRepo(t, map[string]string{"user.name": "user", "user.email": "user@example.com"})
	f := &applyFixture{t: t, repo: first}
	f.sh(setup + "\ngit add -A; git commit -q --allow-empty -m setup")
	repo, err := first.Open() // with the script's settings
	must(t, err)
	t.Cleanup(repo.Close)
	head, _ := repo.Resolve("HEAD")
	f.repo = repo
	f.results = lineage{head}
	return f
}

func runScript(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = newGit(dir).withEnv(env...).env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// sh runs a script as the user, and returns its output.
func (f *applyFixture) sh(script string) string {
	f.t.Helper()
	return runScript(f.t, f.repo.Root, script)
}

// agent runs a script on the files of the latest result, and commits them all, unfiltered, as the next.
func (f *applyFixture) agent(script string) {
	f.t.Helper()
	dir := f.t.TempDir()
	script = fmt.Sprintf(`git read-tree -u --reset %[1]s
		%[2]s
		git add -Af; git -c user.name=a -c user.email=a@example.com commit-tree -p %[1]s -m result $(git write-tree)`,
		f.results.last(), script)
	commit := runScript(f.t, dir, script, "GIT_DIR="+f.repo.storeDir(), "GIT_OBJECT_DIRECTORY="+f.repo.objectsDir(),
		"GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+dir+".index")
	f.results = append(f.results, contracts.Commit(commit))
}

func (f *applyFixture) warn(err error) { f.warnings = append(f.warnings, err.Error()) }

func (f *applyFixture) newTransaction() *transaction {
	return f.repo.newTransaction(f.t.Context(), f.warn)
}

func requestFor(results lineage) ApplyRequest {
	return ApplyRequest{Run: "run", Bases: results[:len(results)-1], Result: results.last()}
}

func (f *applyFixture) apply() error { return f.applyIn(f.newTransaction()) }

// files describes all that is in the checkout, apart from git's and convene's own folders.
func (f *applyFixture) files() map[string]string {
	f.t.Helper()
	files := map[string]string{}
	must(f.t, filepath.WalkDir(f.repo.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" || entry.Name() == RecordsDir {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.Readlink(path)
		if err != nil {
			text, _ := os.ReadFile(path) // a folder has none
			content = string(text)
		}
		files[strings.TrimPrefix(path, f.repo.Root+"/")] = fmt.Sprintf("%s %s", info.Mode(), content)
		return nil
	}))
	return files
}

func (f *applyFixture) wantFiles(when string, want map[string]string) {
	f.t.Helper()
	if got := f.files(); !maps.Equal(got, want) {
		f.t.Fatalf("%s, the files are\n%q, want\n%q", when, got, want)
	}
}

// play runs steps of the forms "user: SCRIPT", "agent: SCRIPT", "apply", "apply: N" for the Nth result,
// "paths: PATH...", "step: N" for the change of the Nth result alone, "undo", "conflict: FILES" and
// "undo conflict: FILES" for what must change nothing, "fails: MESSAGE", "state: STATE" and "want: SCRIPT => OUTPUT".
func (f *applyFixture) play(steps []string) {
	f.t.Helper()
	for _, step := range steps {
		verb, text, _ := strings.Cut(step, ": ")
		switch verb {
		case "user":
			f.sh(text)
		case "agent":
			f.agent(text)
		case "apply":
			results := f.results
			if n, err := strconv.Atoi(text); err == nil {
				results = results[:n+1]
			}
			_, err := f.repo.apply(requestFor(results), f.newTransaction())
			must(f.t, err)
		case "paths":
			must(f.t, f.applyPart(Part{Paths: strings.Fields(text)}))
		case "step":
			n, _ := strconv.Atoi(text)
			must(f.t, f.applyStep(n))
		case "undo":
			must(f.t, f.undo())
		case "conflict":
			f.wantConflict(f.apply, text)
		case "undo conflict":
			f.wantConflict(f.undo, text)
		case "state":
			if got := f.repo.AppliedState(f.results.last()); got != AppliedState(text) {
				f.t.Fatalf("the state is %q, want %q", got, text)
			}
		case "fails":
			wantErrorText(f.t, f.apply(), text)
		case "want":
			script, want, _ := strings.Cut(text, " => ")
			if got := strings.Join(strings.Fields(f.sh(script)), " "); got != want {
				f.t.Fatalf("%s printed %q, want %q", script, got, want)
			}
		default:
			f.t.Fatalf("unknown step %q", step)
		}
	}
}

func (f *applyFixture) wantConflict(change func() error, files string) {
	f.t.Helper()
	before := f.files()
	err := change()
	if conflict, ok := errors.AsType[*ConflictError](err); !ok || strings.Join(conflict.Files, " ") != files {
		f.t.Fatalf("got %v, want a conflict in %s", err, files)
	}
	f.wantFiles("after a conflict", before)
}

// playAll runs each case in a fixture that its first step sets up.
func playAll(t *testing.T, cases map[string][]string) {
	for name, steps := range cases {
		t.Run(name, func(t *testing.T) { newApplyFixture(t, steps[0]).play(steps[1:]) })
	}
}

func TestApplyWritesFilesAsGitWould(t *testing.T) {
	playAll(t, map[string][]string{
		"links": {
			"echo 1 >a; ln -s a to-file; ln -s a retargeted; echo 2 >to-link; mkdir ../out; ln -s ../out to-folder",
			"agent: rm to-* retargeted; echo 3 >to-file; ln -s a to-link; ln -s b retargeted; " +
				"mkdir to-folder; echo 4 >to-folder/x",
			"apply",
			"want: cat a to-file to-folder/x; readlink to-link retargeted; ls ../out => 1 3 4 a b",
		},
		"emptied folders go, and others stay": {
			"mkdir -p gone/deep shared; echo 1 >gone/deep/x; echo 2 >shared/x; echo '*.o' >.gitignore; : >shared/y.o",
			"agent: rm -r gone shared", "apply", "want: ls . shared => .: file.txt shared shared: y.o",
		},
		"a file replaces empty folders": {
			"mkdir -p a/b/c", "agent: echo 1 >a", "apply", "want: cat a => 1",
		},
		"a rename by case, twice": {
			"mkdir Docs; echo 1 >Docs/Readme; git config core.ignorecase true",
			"agent: mv Docs docs; mv docs/Readme docs/README", "apply", "apply",
			"agent: echo 2 >docs/README", "apply", "want: ls . docs; cat docs/* => .: docs file.txt docs: README 2",
		},
		"line ends": {
			"git config core.autocrlf true",
			"agent: echo 1 >a", "apply", `want: tr '\r' R <a => 1R`,
			"agent: echo 2 >>a", "apply", `want: tr '\r' R <a => 1R 2R`,
		},
		"a filter with a script in the checkout, and new attributes": {
			"echo 'tr a-z A-Z' >up; git config filter.up.smudge 'sh up'; git config filter.up.clean 'tr A-Z a-z'; " +
				"echo 'a filter=up' >.gitattributes",
			"agent: echo one >a", "apply", "want: cat a => ONE",
			"agent: echo 'b filter=up' >>.gitattributes; echo two >b", "apply", "want: cat b => TWO",
		},
		"odd names": {
			"", `agent: echo 1 >"$(printf 'a\nb\377')"; echo 2 >./-x; echo 3 >'*'`, "apply",
			`want: cat a* ./-x '*' => 1 2 3`,
		},
	})
}

func TestApplyKeepsModes(t *testing.T) {
	playAll(t, map[string][]string{
		"edits and renames": {
			"mkdir d; seq 9 >d/old; echo 1 >a; echo 2 >b; echo 3 >c; chmod 600 a d/old; chmod 750 b; chmod 444 c; " +
				"chmod 700 d",
			"agent: for f in a b c; do echo more >>$f; done; mv d/old d/new", "apply",
			"want: ls -ld a b c d d/new | cut -c1-10 => -rw------- -rwxr-x--- -r--r--r-- drwx------ -rw-------",
		},
		"execute bits": {
			"echo 1 >a; echo 2 >b; echo 3 >c; chmod 600 a; chmod 664 b; chmod 750 c",
			"agent: chmod +x a b; chmod -x c", "apply",
			"want: ls -l a b c | cut -c1-10 => -rwx------ -rwxrwxr-x -rw-r-----",
		},
	})
	t.Run("the umask", func(t *testing.T) {
		f := newApplyFixture(t, "echo 1 >a")
		f.agent("chmod +x a; mkdir d; echo 2 >d/new")
		unix.Umask(0o077)
		f.play([]string{"apply", "want: ls -ld a d d/new | cut -c1-10 => -rwxr--r-- drwx------ -rw-------"})
	})
}

func TestApplySparesTheUsersOwnFiles(t *testing.T) {
	const ignore = "echo '*.o' >.gitignore; "
	playAll(t, map[string][]string{
		"untracked":        {"", "agent: echo 1 >a", "user: echo mine >a", "conflict: a"},
		"ignored":          {ignore + "echo mine >a.o", "agent: echo 1 >a.o", "conflict: a.o"},
		"above a new file": {ignore + "echo mine >a.o", "agent: mkdir a.o; echo 1 >a.o/x", "conflict: a.o"},
		"a link above a new file": {
			ignore + "mkdir ../out; ln -s ../out a.o", "agent: mkdir a.o; echo 1 >a.o/x", "conflict: a.o",
		},
		"in a folder that becomes a file": {
			ignore + "mkdir d; echo 1 >d/x; echo mine >d/y.o", "agent: rm -r d; echo 2 >d", "conflict: d/y.o",
		},
		"where an earlier apply deleted one": {
			"echo 1 >a.o", "agent: rm a.o; " + ignore + ":", "apply",
			"user: git add -A; git commit -qm untrack; echo 1 >a.o", "apply", "want: cat a.o => 1",
		},
		"saved while the new files are written": {
			"echo 1 >a; git config filter.test.smudge 'echo mine >a; cat'",
			"agent: echo 2 >a; echo 2 >file.txt",
			"fails: conflict with the run's change in a", "want: cat a file.txt => mine text",
		},
		"a filter that fails": {
			"git config filter.f.smudge false; git config filter.f.required true; echo 'z filter=f' >.gitattributes",
			"agent: echo 1 >a; echo 2 >z", "fails: nothing was changed", "want: git status -s; echo . => .",
		},
	})
}

func TestAppliesAtOnceTakeTurns(t *testing.T) {
	f := newApplyFixture(t, "seq 20 >a")
	origin := f.results[0]
	var results []contracts.Commit
	for _, line := range []string{"2", "7", "12", "17"} {
		f.results = lineage{origin}
		f.agent(fmt.Sprintf("sed 's/^%s$/changed/' a >b; mv b a", line))
		results = append(results, f.results.last())
	}
	errs := make([]error, len(results))
	var applies sync.WaitGroup
	for i, result := range results {
		applies.Go(func() {
			request := requestFor(lineage{origin, result})
			_, errs[i] = f.repo.Apply(t.Context(), request, func(err error) { t.Error(err) })
		})
	}
	applies.Wait()
	must(t, errors.Join(errs...))
	f.play([]string{"want: grep -c changed a; wc -l <.convene/applied => 4 4"})
}
