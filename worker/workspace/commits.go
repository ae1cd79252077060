package workspace

import (
	"fmt"
	"strings"
	"time"

	"convene/contracts"
)

// The identity that convene commits under where the user has none.
const (
	defaultName     = "convene"
	defaultEmail    = "convene@localhost"
	defaultIdentity = defaultName + " <" + defaultEmail + ">"
)

// Tree is git's hash of some files: two commits with the same files have the same tree.
type Tree string

// Tree returns a commit's tree.
func (r *Repo) Tree(commit contracts.Commit) (Tree, error) {
	if cached, ok := r.trees.Load(commit); ok {
		return cached.(Tree), nil
	}
	// Unlike rev-parse, this does not read the tree, which a partial clone may lack.
	tree, err := r.store.run("rev-list", "--max-count=1", "--no-commit-header", "--format=%T", string(commit), "--")
	if err != nil {
		return "", err
	}
	r.trees.Store(commit, Tree(tree))
	return Tree(tree), nil
}

// commit stores a commit of tree that is made now. It sets no ref.
func (r *Repo) commit(tree Tree, message string, parents ...contracts.Commit) (contracts.Commit, error) {
	who := r.identities()
	now := time.Now()
	when := fmt.Sprintf(" %d %s", now.Unix(), now.Format("-0700"))
	return r.storeCommit(storedCommit{
		tree:      tree,
		parents:   parents,
		author:    who.author + when,
		committer: who.committer + when,
		message:   message,
	})
}

func (r *Repo) storeCommit(content storedCommit) (contracts.Commit, error) {
	hash, err := r.hashCommit.requestByFile(content.text())
	if err != nil {
		return "", err
	}
	commit := contracts.Commit(hash)
	r.trees.Store(commit, content.tree)
	return commit, nil
}

// identities are a commit's author and committer, each as "Name <email>".
type identities struct{ author, committer string }

func (r *Repo) readIdentities() identities {
	return identities{author: r.readIdentity("GIT_AUTHOR_IDENT"), committer: r.readIdentity("GIT_COMMITTER_IDENT")}
}

// readIdentity falls back on convene's own identity where git would refuse the user's.
func (r *Repo) readIdentity(variable string) string {
	ident, _ := r.store.run("var", variable)
	emailEnd := strings.LastIndex(ident, ">") // the time follows
	if emailEnd < 0 {
		return defaultIdentity
	}
	return ident[:emailEnd+1]
}

// Revert makes a commit like commit, on the given parents, but with the old side of each delta.
func (r *Repo) Revert(
	commit contracts.Commit, deltas Deltas, message string, parents ...contracts.Commit,
) (contracts.Commit, error) {
	tree, err := r.Tree(commit)
	if err != nil {
		return "", err
	}
	tree, err = r.revertTree(tree, deltas)
	if err != nil {
		return "", err
	}
	return r.commit(tree, message, parents...)
}

// revertTree returns tree with the old side of each delta.
func (r *Repo) revertTree(tree Tree, deltas Deltas) (Tree, error) {
	index, cleanup, err := r.tempIndex()
	if err != nil {
		return "", err
	}
	defer cleanup()
	g := r.store.withIndex(index)
	if err := g.do("read-tree", string(tree)); err != nil {
		return "", err
	}
	if err := g.revertIndex(deltas); err != nil {
		return "", err
	}
	return g.writeTree()
}

// WriteBlob stores a file's content, and returns it in the form of Delta.Old.
func (r *Repo) WriteBlob(content string) (string, error) {
	blob, err := r.store.runWithInput(content, "hash-object", "-w", "--stdin")
	return regularFileMode + " " + blob, err
}

func (r *Repo) treesOf(commits ...contracts.Commit) ([]Tree, error) {
	var trees []Tree
	for _, commit := range commits {
		tree, err := r.Tree(commit)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	return trees, nil
}
