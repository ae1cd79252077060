package workspace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"convene/contracts"
)

const (
	// treatHugeFilesAsBinary keeps git from loading such a file to compare its lines.
	treatHugeFilesAsBinary = "core.bigFileThreshold=8m"
	// The most bytes of changed lines that a patch for reading quotes, for one file and for all.
	maxQuotedPerFile = 1 << 20
	maxQuoted        = 8 << 20
)

// OpenExactPatch returns the whole patch between two commits, for `git apply`. The caller closes it.
func (r *Repo) OpenExactPatch(from, to contracts.Commit) (*os.File, error) {
	return r.openPatch(r.store, from, to, "--binary")
}

// Patch returns the patch between two commits for reading. It names every file, but only sums up the changes that are
// binary or too long. It runs no textconv, which would decrypt files into logs and reports.
func (r *Repo) Patch(from, to contracts.Commit) (string, error) {
	patch, err := r.openPatch(r.forReading(), from, to)
	if err != nil {
		return "", err
	}
	defer patch.Close()
	return abridgePatch(patch, maxQuotedPerFile, maxQuoted)
}

// Stat returns what git diff --stat prints for two commits.
func (r *Repo) Stat(from, to contracts.Commit) (stat string, err error) {
	err = r.fetchingIfNeeded(string(from), string(to), func() (err error) {
		stat, err = r.forReading().runRaw("", "diff-tree", "-r", "-M", "--stat", string(from), string(to))
		return err
	})
	return stat, err
}

// forReading returns the git for diffs that a person reads. As for their own, the attributes are those of the checkout.
func (r *Repo) forReading() git {
	return r.store.withWorkTree(r.Root).
		withConfig(r.settings.matching("diff.*.binary", "diff.*.xfuncname").entries()...).
		withConfig(treatHugeFilesAsBinary)
}

// openPatch has git write to a file, so that the time a person spends in a pager does not count towards its timeout.
func (r *Repo) openPatch(g git, from, to contracts.Commit, flags ...string) (*os.File, error) {
	file, err := os.CreateTemp(r.dir, "patch-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	args := append([]string{"diff-tree", "-r", "-p", "-M", "--output=" + file.Name()}, flags...)
	err = r.fetchingIfNeeded(string(from), string(to), func() error {
		return g.do(append(args, string(from), string(to))...)
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// abridgePatch returns patch with a summary in place of each file's hunks that do not fit the limits.
func abridgePatch(patch io.Reader, maxPerFile, maxInAll int) (string, error) {
	var abridged strings.Builder
	current := hunks{limit: min(maxPerFile, maxInAll)}
	lines := bufio.NewReader(patch)
	atLineStart := true
	for {
		// A long line comes in pieces.
		piece, err := lines.ReadSlice('\n')
		isLineCut := errors.Is(err, bufio.ErrBufferFull)
		isEnd := errors.Is(err, io.EOF)
		if err != nil && !isLineCut && !isEnd {
			return "", err
		}
		if atLineStart && bytes.HasPrefix(piece, []byte("diff --git ")) {
			abridged.WriteString(current.String())
			current = hunks{limit: min(maxPerFile, maxInAll-abridged.Len())}
		}
		if current.size > 0 || (atLineStart && bytes.HasPrefix(piece, []byte("@@"))) {
			current.add(piece, atLineStart)
		} else {
			abridged.Write(piece)
		}
		if isEnd {
			abridged.WriteString(current.String())
			return abridged.String(), nil
		}
		atLineStart = !isLineCut
	}
}

// hunks are the changed lines of one file. Past the limit they are only counted.
type hunks struct {
	limit, size    int
	added, deleted int
	text           []byte
}

func (h *hunks) add(piece []byte, atLineStart bool) {
	h.size += len(piece)
	if h.size <= h.limit {
		h.text = append(h.text, piece...)
	}
	switch {
	case atLineStart && bytes.HasPrefix(piece, []byte("+")):
		h.added++
	case atLineStart && bytes.HasPrefix(piece, []byte("-")):
		h.deleted++
	}
}

func (h *hunks) String() string {
	if len(h.text) == h.size {
		return string(h.text)
	}
	return fmt.Sprintf("@@ too long to show: +%d -%d lines, %d bytes @@\n", h.added, h.deleted, h.size)
}
