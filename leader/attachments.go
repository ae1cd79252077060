package leader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"convene/contracts"
	"convene/contracts/textutil"
	"convene/logs"
)

// Attachments are files for a run's agents, with their content. The zero value holds none.
type Attachments struct {
	files    []contracts.Attachment
	contents contracts.AttachmentContents
}

// ReadAttachments reads the user's files. Nothing reads them again.
func ReadAttachments(paths []string) (Attachments, error) {
	if len(paths) > contracts.MaxAttachments {
		return Attachments{}, fmt.Errorf("--attach: the limit is %d files: pack some into an archive",
			contracts.MaxAttachments)
	}
	a := Attachments{contents: contracts.AttachmentContents{}}
	room := contracts.MaxAttachmentSize
	for _, path := range paths {
		content, err := readAttachment(path, room)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			return Attachments{}, fmt.Errorf("--attach %q: %w", path, err)
		}
		file := contracts.Attachment{Name: filepath.Base(path), Hash: contracts.HashOfContent(content)}
		if !slices.Contains(a.files, file) {
			a.files = append(a.files, file)
			a.contents[file.Hash] = content
			room -= len(content)
		}
	}
	return a, nil
}

func readAttachment(path string, maxSize int) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would wait for a writer
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder: attach each file, or an archive of them")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a pipe or a device: save its content in a file, and attach that")
	case !fitsOnALine(filepath.Base(path)):
		return nil, errors.New("a brief cannot give its name, which has control characters or is not UTF-8: rename it")
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(maxSize)+1))
	if len(content) > maxSize {
		return nil, fmt.Errorf("the attached files are larger than the limit of %d MiB in all: attach less",
			contracts.MaxAttachmentSize>>20)
	}
	return content, err
}

func fitsOnALine(name string) bool {
	return utf8.ValidString(name) && textutil.Sanitize(name) == name && !strings.ContainsAny(name, "\n\t")
}

// after returns a preceded by the attachments of an earlier run, but for those that a has a new version of.
func (a Attachments) after(earlier logs.Dir) (Attachments, error) {
	run, err := logs.Read(earlier)
	if err != nil {
		return Attachments{}, err
	}
	kept := slices.DeleteFunc(run.Spec.Attachments, func(old contracts.Attachment) bool {
		return slices.ContainsFunc(a.files, func(file contracts.Attachment) bool { return file.Name == old.Name })
	})
	contents, err := earlier.ReadAttachments(kept)
	if err != nil {
		return Attachments{}, err
	}
	maps.Copy(contents, a.contents)
	return Attachments{files: slices.Concat(kept, a.files), contents: contents}, nil
}
