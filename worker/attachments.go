package worker

import (
	"os"
	"path/filepath"
	"strconv"
)

// attachmentPaths returns where the attempt has each of the user's attachments. Each is in a folder of its own, since
// two may have one name.
func (a *attempt) attachmentPaths() []string {
	var paths []string
	for i, attachment := range a.Spec.Attachments {
		paths = append(paths, filepath.Join(a.ws.Scratch, "attached", strconv.Itoa(i+1), attachment.Name))
	}
	return paths
}

// supplyAttachments gives the attempt copies of its own. It must follow a checkout, which empties the scratch folder.
func (a *attempt) supplyAttachments() error {
	for i, path := range a.attachmentPaths() {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, a.Attachments[a.Spec.Attachments[i].Hash], 0o600); err != nil {
			return err
		}
	}
	return nil
}
