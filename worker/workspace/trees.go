package workspace

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Most calls write a few files. Their tree is the last one with those entries changed, which spares the call a
// `git write-tree`: a process that reads and writes the whole index.

const (
	folderMode   = 0o40000
	modeTypeMask = 0o170000
)

// treeEntry is a file, a link, a submodule or a folder.
type treeEntry struct {
	mode uint32
	path string // from the tree
	id   string // as bytes, and not in hex
}

// sortKey gives git's order of the entries in a tree.
func (e treeEntry) sortKey() string {
	if e.mode == folderMode {
		return e.path + "/"
	}
	return e.path
}

// idSize returns the bytes in an id of the tree's repository.
func (t Tree) idSize() int { return hex.DecodedLen(len(t)) }

// treeWith stores a tree like the given one, which is "" for a new folder, but with these files at any depth.
func (r *Repo) treeWith(tree Tree, files []treeEntry) (Tree, error) {
	entries, err := r.readTree(tree)
	if err != nil {
		return "", err
	}
	byFolder := map[string][]treeEntry{}
	for _, file := range files {
		name, rest, isInFolder := strings.Cut(file.path, "/")
		if isInFolder {
			file.path = rest
			byFolder[name] = append(byFolder[name], file)
		} else {
			entries[name] = file
		}
	}
	for name, inFolder := range byFolder {
		var before Tree
		if old := entries[name]; old.mode == folderMode {
			before = Tree(hex.EncodeToString([]byte(old.id)))
		}
		after, err := r.treeWith(before, inFolder)
		if err != nil {
			return "", err
		}
		id, err := hex.DecodeString(string(after))
		if err != nil {
			return "", err
		}
		entries[name] = treeEntry{mode: folderMode, path: name, id: string(id)}
	}
	return r.storeTree(entries)
}

// readTree returns a tree's own entries, by their names.
func (r *Repo) readTree(tree Tree) (map[string]treeEntry, error) {
	entries := map[string]treeEntry{}
	if tree == "" {
		return entries, nil
	}
	// The answer for an object that cannot exist marks the end. No name in a tree has a slash.
	reply, err := r.catFile.request(string(tree)+"\n//end\n", "//end missing")
	if err != nil {
		return nil, err
	}
	header, content, _ := strings.Cut(reply, "\n")
	if !strings.HasPrefix(header, string(tree)+" tree ") {
		return nil, fmt.Errorf("git cannot read the tree %s", tree)
	}
	for content != "\n" { // each entry is "MODE NAME\x00ID"
		modeAndName, rest, _ := strings.Cut(content, "\x00")
		modeText, name, _ := strings.Cut(modeAndName, " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil || len(rest) < tree.idSize() {
			return nil, fmt.Errorf("the tree %s is damaged", tree)
		}
		if mode&modeTypeMask == folderMode { // some tools have given folders permissions, which git ignores
			mode = folderMode
		}
		entries[name] = treeEntry{mode: uint32(mode), path: name, id: rest[:tree.idSize()]}
		content = rest[tree.idSize():]
	}
	return entries, nil
}

func (r *Repo) storeTree(entries map[string]treeEntry) (Tree, error) {
	inGitsOrder := func(a, b treeEntry) int { return strings.Compare(a.sortKey(), b.sortKey()) }
	var content strings.Builder
	for _, entry := range slices.SortedFunc(maps.Values(entries), inGitsOrder) {
		fmt.Fprintf(&content, "%o %s\x00%s", entry.mode, entry.path, entry.id)
	}
	tree, err := r.hashTree.requestByFile(content.String())
	return Tree(tree), err
}
