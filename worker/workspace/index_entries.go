package workspace

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
)

// The layout of an index in its versions 2 and 3, from gitformat-index(5).
const (
	indexHeaderSize  = 12 // "DIRC", the version and the number of entries
	entryModeOffset  = 24
	entryIDOffset    = 40
	entryFlagsSize   = 2
	hasExtendedFlags = 0x4000
	entryAlignment   = 8
)

// readIndexEntries returns what an index has for these paths, if it has them all. Its ids are idSize bytes long.
// Git must just have read or written it, so that it is sound. No git command that keeps running can tell, since
// each reads the index only once.
func readIndexEntries(index string, paths []string, idSize int) (entries []treeEntry, hasAll bool) {
	content, err := os.ReadFile(index)
	if err != nil || len(content) < indexHeaderSize {
		return nil, false
	}
	if version := binary.BigEndian.Uint32(content[4:]); version != 2 && version != 3 {
		return nil, false
	}
	count := binary.BigEndian.Uint32(content[8:])
	rest := content[indexHeaderSize:]
	flagsOffset := entryIDOffset + idSize
	for range count {
		pathOffset := flagsOffset + entryFlagsSize
		if binary.BigEndian.Uint16(rest[flagsOffset:])&hasExtendedFlags != 0 {
			pathOffset += entryFlagsSize
		}
		pathEnd := pathOffset + bytes.IndexByte(rest[pathOffset:], 0)
		path := rest[pathOffset:pathEnd]
		if i := slices.IndexFunc(paths, func(wanted string) bool { return wanted == string(path) }); i >= 0 {
			entries = append(entries, treeEntry{
				mode: binary.BigEndian.Uint32(rest[entryModeOffset:]),
				path: paths[i],
				id:   string(rest[entryIDOffset:flagsOffset]),
			})
		}
		padding := entryAlignment - pathEnd%entryAlignment
		rest = rest[pathEnd+padding:]
	}
	return entries, len(entries) == len(paths)
}
