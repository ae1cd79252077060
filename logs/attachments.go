package logs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"convene/contracts"
)

// attachment is where the content with a hash is kept. The folder's name has a dot, which no step's has.
func (d Dir) attachment(hash contracts.Hash) string {
	return filepath.Join(d.File(".attachments"), string(hash))
}

// SaveAttachments keeps a copy of each content, in a way that survives a reboot.
func (d Dir) SaveAttachments(contents contracts.AttachmentContents) error {
	for hash, content := range contents {
		path := d.attachment(hash)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := writeFile(path, string(content)); err != nil {
			return err
		}
		if err := syncPath(filepath.Dir(path)); err != nil {
			return err
		}
	}
	return nil
}

// ReadAttachments returns the content that the run has kept of each attachment.
func (d Dir) ReadAttachments(attachments []contracts.Attachment) (contracts.AttachmentContents, error) {
	contents := contracts.AttachmentContents{}
	for _, attachment := range attachments {
		path := d.attachment(attachment.Hash)
		content, err := os.ReadFile(path)
		if err == nil && contracts.HashOfContent(content) != attachment.Hash {
			err = errors.New("it has been changed")
		}
		if err != nil {
			return nil, contracts.AsMachineError(fmt.Errorf(
				"read the run's copy of %s: %w\nCopy the file that was attached to %s", attachment.Name, err, path))
		}
		contents[attachment.Hash] = content
	}
	return contents, nil
}
