package contracts

import (
	"crypto/sha256"
	"encoding/hex"
)

// The limits on what one command may attach.
const (
	MaxAttachments    = 50
	MaxAttachmentSize = 64 << 20 // of all of them together
)

// Attachment is a file that the user hands to every agent, outside the project.
type Attachment struct {
	// Name is the file's own, without its folder.
	Name string `json:"name"`
	// Hash is the whole SHA-256 of its content.
	Hash Hash `json:"sha256"`
}

// AttachmentContents holds the content of attachments, by its hash.
type AttachmentContents map[Hash][]byte

// HashOfContent returns the Hash of an attachment with this content.
func HashOfContent(content []byte) Hash {
	sum := sha256.Sum256(content)
	return Hash(hex.EncodeToString(sum[:]))
}
