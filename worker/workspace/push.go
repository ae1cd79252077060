package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convene/contracts"
	"convene/contracts/lazyregexp"
	"convene/worker/process"
)

// Origin is the remote that results are pushed to.
const Origin = "origin"

// RemoteBranch is a branch of one of the user's remotes.
type RemoteBranch struct{ Remote, Name string }

// String returns the shortest name that ParseRemoteBranch reads as the branch.
func (b RemoteBranch) String() string {
	if b.Remote == Origin {
		return b.Name
	}
	return b.Remote + "/" + b.Name
}

// ParseRemoteBranch reads a name such as upstream/main. One that begins with no remote's name is a branch of origin.
func (r *Repo) ParseRemoteBranch(name string) (RemoteBranch, error) {
	branch := RemoteBranch{Remote: Origin, Name: name}
	if remote, rest, found := strings.Cut(name, "/"); found && r.HasRemote(remote) {
		branch = RemoteBranch{Remote: remote, Name: rest}
	}
	err := r.user.do("check-ref-format", branchPrefix+branch.Name)
	if isExitOne(err) {
		err = fmt.Errorf("git does not allow %q as a branch's name", name)
	}
	return branch, err
}

// BranchOnOrigin returns the branch of origin that a ref of the user's stands for: its upstream if that is there, or
// else the branch of the same name. For no ref, it asks origin for its default branch.
func (r *Repo) BranchOnOrigin(ref string) (RemoteBranch, error) {
	if strings.HasPrefix(ref, remotePrefix) {
		return RemoteBranch{Remote: Origin, Name: BranchName(ref)}, nil
	}
	if ref == "" {
		return r.defaultBranchOfOrigin()
	}
	name := strings.TrimPrefix(ref, branchPrefix)
	upstream, hasUpstream := strings.CutPrefix(r.settings["branch."+name+".merge"], branchPrefix)
	if hasUpstream && r.settings["branch."+name+".remote"] == Origin {
		name = upstream
	}
	return RemoteBranch{Remote: Origin, Name: name}, nil
}

var remoteHead = lazyregexp.New(`(?m)^ref: refs/heads/(\S+)\tHEAD$`)

func (r *Repo) defaultBranchOfOrigin() (RemoteBranch, error) {
	listed, err := r.contact("ls-remote", "--symref", "--", Origin, "HEAD")
	if err != nil {
		return RemoteBranch{}, err
	}
	match := remoteHead.FindStringSubmatch(listed.Stdout)
	if match == nil {
		return RemoteBranch{}, errors.New("the run started on no branch, and origin has no default one: give --onto")
	}
	return RemoteBranch{Remote: Origin, Name: match[1]}, nil
}

// PushURLs returns what a remote pushes to, as git rewrites it and as the config has it. Either may hold credentials.
func (r *Repo) PushURLs(remote string) []string {
	rewritten, _ := r.user.run("remote", "get-url", "--push", "--", remote)
	if written := r.settings["remote."+remote+".pushurl"]; written != "" {
		return []string{rewritten, written}
	}
	return []string{rewritten, r.settings["remote."+remote+".url"]}
}

// FetchURLs is PushURLs for what a remote fetches from.
func (r *Repo) FetchURLs(remote string) []string {
	rewritten, _ := r.user.run("remote", "get-url", "--", remote)
	return []string{rewritten, r.settings["remote."+remote+".url"]}
}

// PushesElsewhere reports whether origin pushes to another URL than it fetches from, as it may for a fork.
func (r *Repo) PushesElsewhere() bool { return r.PushURLs(Origin)[0] != r.FetchURLs(Origin)[0] }

// ErrNoRemoteBranch means that a remote has no branch of the name.
var ErrNoRemoteBranch = errors.New("no such branch")

// FetchBranch fetches a branch, keeps its commit under ref, and returns that.
func (r *Repo) FetchBranch(branch RemoteBranch, ref Ref) (contracts.Commit, error) {
	_, err := r.contact(fetchArgs("--", branch.Remote, "+"+branchPrefix+branch.Name+":"+string(ref))...)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return "", ErrNoRemoteBranch
	}
	if err != nil {
		return "", err
	}
	commit, err := r.resolve(string(ref))
	if err == nil && r.hasLFSObjects() {
		// Checks need the files. One that the server lacks stays a pointer, as in any workspace.
		_, _ = r.contact("lfs", "fetch", branch.Remote, string(commit))
	}
	return commit, err
}

func fetchArgs(args ...string) []string {
	return append([]string{
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance",
		"--no-prune",
	}, args...)
}

// FetchPushed fetches and returns the commit that a push of branch would replace, or "" if there is none.
// It moves no tracking ref, which would make the user's own --force-with-lease overwrite what they have not seen.
func (r *Repo) FetchPushed(branch string) (contracts.Commit, error) {
	source := Origin
	if r.PushesElsewhere() {
		source = r.PushURLs(Origin)[0]
	}
	listed, err := r.contact("ls-remote", "--", source, branchPrefix+branch)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(listed.Stdout) { // the pattern also matches the end of a longer name
		hash, found := strings.CutSuffix(line, "\t"+branchPrefix+branch+"\n")
		if !found {
			continue
		}
		if r.store.do("cat-file", "-e", hash) != nil {
			_, err = r.contact(fetchArgs("--refmap=", "--", source, hash)...)
		}
		return contracts.Commit(hash), err
	}
	return "", nil
}

// Push puts commit on a branch of origin, which must still be at lease, or be absent if that is "".
// It returns what the remote has said.
func (r *Repo) Push(commit contracts.Commit, branch string, lease contracts.Commit) (string, error) {
	if r.hasLFSObjects() { // LFS leaves this to its pre-push hook
		if _, err := r.contact("lfs", "push", Origin, string(commit)); err != nil {
			return "", err
		}
	}
	ref := branchPrefix + branch
	output, err := r.contact("push", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+ref+":"+string(lease), "--", Origin, string(commit)+":"+ref)
	return output.Stderr, err
}

func (r *Repo) hasLFSObjects() bool {
	folders, _ := os.ReadDir(filepath.Join(r.userRepo().lfsStorage(), "objects"))
	return len(folders) > 0 && len(r.settings.matching("filter."+lfsFilter+".*")) > 0
}

var credentialsInURL = lazyregexp.New(`(https?://)[^/\s]*@`)

// contact runs a command that contacts a remote as the user's own git would, with its prompts and all the variables
// that a credential helper may read. What it says of a URL has no credentials.
func (r *Repo) contact(args ...string) (process.Output, error) {
	local, err := r.user.run("rev-parse", "--local-env-vars")
	if err != nil {
		return process.Output{}, err
	}
	g := r.user.withEnv("GIT_TERMINAL_PROMPT=1").withConfig("remote." + Origin + ".mirror=false")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if isDroppedVariable(entry) && !slices.Contains(strings.Fields(local), name) {
			g = g.withEnv(entry)
		}
	}
	output, err := g.outputInForeground(args...)
	output.Stderr = credentialsInURL.ReplaceAllString(output.Stderr, "$1")
	if failure, ok := errors.AsType[*gitError](err); ok {
		failure.stderr = strings.TrimSpace(output.Stderr)
	}
	return output, err
}

// Outgoing returns the commits of tip that are neither in onto nor in pushed, newest first. Those on tip's
// first-parent line are its own, whether pushed or not. The others came in by a merge.
func (r *Repo) Outgoing(tip, onto, pushed contracts.Commit) (own, merged []CommitSummary, err error) {
	own, err = r.listCommits("--first-parent", string(tip), "^"+string(onto))
	if err != nil {
		return nil, nil, err
	}
	all, err := r.listCommits(string(tip), "^"+string(onto), "^"+string(cmp.Or(pushed, onto)))
	return own, slices.DeleteFunc(all, func(c CommitSummary) bool { return slices.Contains(own, c) }), err
}

// LastPushed returns the latest commit on the first-parent line of commit that a branch of origin has, or
// the fetched commit onto. It returns "" if there is none.
func (r *Repo) LastPushed(commit, onto contracts.Commit) (contracts.Commit, error) {
	args := []string{"rev-list", "--first-parent", string(commit), "--not", "--remotes=" + Origin, string(onto), "--"}
	out, err := r.user.run(args...)
	unpushed := strings.Fields(out)
	if err != nil || len(unpushed) == 0 {
		return commit, err
	}
	return r.resolve(unpushed[len(unpushed)-1] + "^")
}

// IsOnOrigin reports whether a branch of origin has commit, as last fetched.
func (r *Repo) IsOnOrigin(commit contracts.Commit) bool {
	unpushed, err := r.user.run("rev-list", "-1", string(commit), "--not", "--remotes="+Origin, "--")
	return err == nil && unpushed == ""
}

// HasRemote reports whether the repository has a remote of this name.
func (p Project) HasRemote(name string) bool {
	return p.IsRepo && newGit(p.Root).do("config", "remote."+name+".url") == nil
}
