package home

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"kairan/board"
	"kairan/storage/durable"
)

const (
	passportLabel       = "KAIRAN PRIVATE IDENTITY"
	passportVersion     = 1 // the first byte; a SHA-256 of the rest follows
	maxPassportBytes    = 256 << 10
	maxPassportContacts = 16

	hintExport = "copy the whole file that `kairan identity export` wrote, or export it again"
)

var (
	passportPattern = regexp.MustCompile(`(?s)BEGIN ` + passportLabel + `-*(.*?)(?:-+END ` + passportLabel + `|\z)`)
	// packingPattern is what mail and editors put between the letters.
	packingPattern = regexp.MustCompile(`[\s\pZ>]+`)
)

// A Passport takes an author to another device. It holds the author's private
// key, but no peer's and not the owner's.
type Passport struct {
	Membership Membership
	Author     board.Key
	Contacts   []board.Contact // best first
}

type passportDocument struct {
	Membership membershipDocument `json:"membership"`
	Author     []byte             `json:"author"`
	Contacts   []board.Contact    `json:"contacts"`
}

// Text returns the passport as a PEM block.
func (p Passport) Text() ([]byte, error) {
	seed := p.Author.Seed()
	body, err := json.Marshal(passportDocument{p.Membership.document(), seed[:], p.Contacts[:min(len(p.Contacts), maxPassportContacts)]})
	return wrapPassport(body), err
}

func wrapPassport(body []byte) []byte {
	sum := sha256.Sum256(body)
	return pem.EncodeToMemory(&pem.Block{Type: passportLabel, Bytes: bytes.Join([][]byte{{passportVersion}, sum[:], body}, nil)})
}

// Save writes the passport to a new file that only its owner can read.
func (p Passport) Save(path string) error {
	text, err := p.Text()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, durable.FileMode)
	if errors.Is(err, fs.ErrExist) {
		return board.Errorf(board.ErrExists, "%s exists already", path).WithHint("name a new file, or delete that one first")
	} else if err != nil {
		return board.Errorf(board.ErrInvalid, "cannot write %s: %v", path, errors.Unwrap(err)).WithHint("name a file in a directory that you can write to")
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close(), durable.SyncDir(filepath.Dir(path))); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// ReadPassport forgives other line endings, encodings with a byte order mark,
// indentation, mail's quoting and text around the block.
func ReadPassport(source io.Reader) (Passport, error) {
	text, err := readTextFrom(source, maxPassportBytes)
	if err != nil {
		return Passport{}, board.Errorf(board.ErrInvalid, "cannot read the identity: %v", err).WithHint(hintExport)
	}
	body, err := unwrapPassport(text)
	if err != nil {
		return Passport{}, err
	}
	passport, err := decodePassport(body)
	if err != nil {
		return Passport{}, board.Errorf(board.ErrInvalid, "the identity is not valid: %v", err).WithHint(hintExport)
	}
	return passport, nil
}

func unwrapPassport(text []byte) (body []byte, _ error) {
	blocks := passportPattern.FindAllSubmatch(text, 2)
	if len(blocks) == 0 {
		return nil, board.Errorf(board.ErrInvalid, "that is not an exported identity: it has no line -----BEGIN %s-----", passportLabel).WithHint(hintExport)
	} else if len(blocks) > 1 {
		return nil, board.Errorf(board.ErrAmbiguous, "the file holds more than one identity").WithHint("keep only the one that this home is to have")
	}
	content, err := base64.StdEncoding.AppendDecode(nil, packingPattern.ReplaceAll(blocks[0][1], nil))
	const bodyAt = 1 + sha256.Size
	if err != nil || len(content) < bodyAt || sha256.Sum256(content[bodyAt:]) != [sha256.Size]byte(content[1:bodyAt]) {
		return nil, board.Errorf(board.ErrInvalid, "the identity is cut short or has been changed").WithHint(hintExport)
	}
	if content[0] != passportVersion {
		return nil, board.Errorf(board.ErrVersion, "the identity has version %d, and this release reads version %d", content[0], passportVersion).
			WithHint("use the same release of kairan on both devices")
	}
	return content[bodyAt:], nil
}

func decodePassport(body []byte) (Passport, error) {
	var saved passportDocument
	if err := json.Unmarshal(body, &saved); err != nil {
		return Passport{}, err
	}
	membership, err := saved.Membership.open()
	if err != nil {
		return Passport{}, err
	}
	certificate, err := board.OpenCertificate(membership.Network, membership.Certificate)
	if err != nil {
		return Passport{}, err
	}
	author := board.KeyFromSeed(board.From[board.Seed](saved.Author))
	if author.Author() != certificate.Author {
		return Passport{}, errors.New("its key is not the one that is certified")
	}
	return Passport{Membership: membership, Author: author, Contacts: saved.Contacts}, nil
}
