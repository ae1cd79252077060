package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"convene/contracts"
)

// Repo is a project opened for work.
//
// It has two ways into the project's objects. The user's own git directory
// serves only to capture files, set refs and apply. All else goes through a bare
// store with only the settings that decide the content of files, since others
// would run hooks, disturb submodules and drop edits.
type Repo struct {
	Project
	home     string // all projects' workspaces
	dir      string // this project's
	user     git
	store    git
	settings settings // the user's git config

	// Every call makes a tree, compares it, writes a commit and sets a ref, so these commands keep running.
	catFile, hashTree, diffTree, hashCommit, updateRef *batchCommand

	// deliveryLock is set while LockDeliveries holds it.
	deliveryLock atomic.Pointer[os.File]

	// trees caches the Tree of each contracts.Commit.
	trees sync.Map
	// submodules caches the git of each of the user's submodules, by its path.
	submodules sync.Map
	// identities, shownRefs and filesKeptLF ask git once, when they are first called.
	identities  func() identities
	shownRefs   atomic.Pointer[func() (string, error)]
	filesKeptLF func() (map[string]bool, error)
	// mirror, formerDirs and pathHider look at the disk once, when they are first called.
	pathHider  func() func(string) string
	mirror     func() mirror
	formerDirs func() []formerDir
}

// Open prepares the project for work.
func (p Project) Open() (*Repo, error) {
	home, err := Home()
	if err != nil {
		return nil, err
	}
	if !p.IsRepo {
		if err := p.CreateRecordsDir(); err != nil {
			return nil, err
		}
		if err := createGitDir(p.gitDir, defaultObjectFormat); err != nil {
			return nil, err
		}
	}
	r := &Repo{Project: p, home: home, dir: filepath.Join(home, p.id())}
	if err := r.createDir(); err != nil {
		err = fmt.Errorf("cannot keep workspaces in %s: %w", home, err)
		return nil, &contracts.RemediedError{Err: err, Remedy: "Make that writable, or " + homeRemedy}
	}
	r.mirror = sync.OnceValue(func() mirror { return newMirror(p.Root) })
	r.formerDirs = sync.OnceValue(r.findFormerDirs)
	r.pathHider = sync.OnceValue(r.newPathHider)
	r.user = p.userGit()
	r.settings, err = readSettings(r.user)
	if err != nil {
		return nil, err
	}
	if err := r.createStore(); err != nil {
		return nil, err
	}
	r.store = r.storeGit(r.userRepo())
	r.user.conversion = r.store.conversion
	r.diffTree = r.newBatchCommand(r.store.withConfig(treatHugeFilesAsBinary),
		"diff-tree", "--stdin", "-r", "-z", "--raw", "--numstat", "--no-renames")
	r.catFile = r.newBatchCommand(r.store, "cat-file", "--batch")
	// Without --literally, newer versions refuse trees that write-tree stores, such as one whose .gitignore is a link.
	r.hashTree = r.newBatchCommand(r.store, "hash-object", "-t", "tree", "--literally", "-w", "--stdin-paths")
	r.hashCommit = r.newBatchCommand(r.store, "hash-object", "-t", "commit", "-w", "--stdin-paths")
	r.updateRef = r.newBatchCommand(r.user.withConfig("core.logAllRefUpdates=false"), "update-ref", "--stdin")
	r.identities = sync.OnceValue(r.readIdentities)
	r.ForgetRefs()
	r.filesKeptLF = sync.OnceValues(r.readFilesKeptLF)
	return r, nil
}

// userGit returns a git on the user's own git directory, files and index.
func (p Project) userGit() git {
	return newGit(p.Root).withEnv("GIT_DIR=" + p.gitDir).withWorkTree(p.Root)
}

func (r *Repo) batchCommands() []*batchCommand {
	return []*batchCommand{r.catFile, r.hashTree, r.diffTree, r.hashCommit, r.updateRef}
}

// PrepareToCommit starts in the background the git commands that the first commit would have to wait for.
func (r *Repo) PrepareToCommit() {
	for _, command := range r.batchCommands() {
		command.warmUp()
	}
}

// Close ends the git commands that have kept running. They start again if they are needed.
func (r *Repo) Close() {
	var stopping sync.WaitGroup
	for _, command := range r.batchCommands() {
		stopping.Go(command.stop)
	}
	stopping.Wait()
}

// ProtectedDirs returns the places that no agent or check may write to.
func (r *Repo) ProtectedDirs() []string { return []string{r.Root, r.commonDir, r.home} }

// userRefs returns the refs that agents are shown, which are read once.
func (r *Repo) userRefs() (string, error) { return (*r.shownRefs.Load())() }

// ForgetRefs makes the next workspace show the user's refs as they are then.
func (r *Repo) ForgetRefs() { r.shownRefs.Store(new(sync.OnceValues(r.readUserRefs))) }

// readUserRefs returns the user's branches and tags, in the format of a packed-refs file.
func (r *Repo) readUserRefs() (string, error) {
	return r.user.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
}

func (r *Repo) objectFormat() string {
	return cmp.Or(r.settings["extensions.objectformat"], defaultObjectFormat)
}

func (r *Repo) objectsDir() string { return filepath.Join(r.commonDir, "objects") }

// shallowFile exists only in a shallow clone.
func (r *Repo) shallowFile() string { return filepath.Join(r.commonDir, "shallow") }
