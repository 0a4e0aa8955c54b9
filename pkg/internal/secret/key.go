// Package secret encrypts what is stored and redacts what is shown.
package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"filippo.io/age"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/durable"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// Key is an age identity file. It holds one identity, and two during a rotation.
type Key struct {
	path string

	mu         sync.Mutex
	identities []*age.X25519Identity
}

// Load reads the key at path, which must be able to open what is sealed for recipient.
func Load(path, recipient string) (*Key, error) {
	const remedy = "put the key that the data was stored with there, or name it in ONEFORM_KEY_FILE; no new key is made for existing data"
	k := &Key{path: path}
	if err := k.reload(); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf("the encryption key is missing").At(path, 0).Fix(remedy)
	} else if err != nil {
		return nil, err
	}
	if k.find(recipient) == nil {
		return nil, diag.Errorf("this is the wrong encryption key: the data is encrypted for %s", recipient).At(path, 0).Fix(remedy)
	}
	return k, nil
}

// LoadOrCreate reads the key at path, or makes one when there is no file.
func LoadOrCreate(path string) (*Key, error) {
	k := &Key{path: path}
	if err := k.reload(); !errors.Is(err, fs.ErrNotExist) {
		return k, err
	}
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, fmt.Errorf("make a key: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the key's directory: %w", err)
	}
	if err := durable.Create(path, format(identity)); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return k, k.reload()
}

// Recipient is the public half of the newest identity.
func (k *Key) Recipient() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.identities[0].Recipient().String()
}

// Seal encrypts data for an age recipient.
func Seal(recipient string, data []byte) ([]byte, error) {
	to, err := age.ParseX25519Recipient(recipient)
	if err != nil {
		return nil, fmt.Errorf("encrypt: %w", err)
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, to)
	if err != nil {
		return nil, fmt.Errorf("encrypt: %w", err)
	}
	_, err = w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		return nil, fmt.Errorf("encrypt: %w", err)
	}
	return sealed.Bytes(), nil
}

// Open decrypts what Seal made. It follows a rotation by another process.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	data, err := k.open(sealed)
	if _, stale := errors.AsType[*age.NoIdentityMatchError](err); stale && k.reload() == nil {
		data, err = k.open(sealed)
	}
	if err != nil {
		return nil, fmt.Errorf("decrypt with %s: %w", k.path, err)
	}
	return data, nil
}

func (k *Key) open(sealed []byte) ([]byte, error) {
	k.mu.Lock()
	identities := make([]age.Identity, len(k.identities))
	for i, identity := range k.identities {
		identities[i] = identity
	}
	k.mu.Unlock()
	r, err := age.Decrypt(bytes.NewReader(sealed), identities...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// Rotate replaces the key, after saving it as retired. reseal must encrypt
// everything again for the recipient that it is given, or nothing. The file
// holds both keys meanwhile, so a crash at any point loses nothing.
func (k *Key) Rotate(retired string, reseal func(recipient string) error) error {
	if err := k.reload(); err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(k.path)
	if err != nil {
		return fmt.Errorf("find the key: %w", err)
	}
	next, err := age.GenerateX25519Identity()
	if err != nil {
		return fmt.Errorf("make a key: %w", err)
	}
	k.mu.Lock()
	old := slices.Clone(k.identities)
	k.mu.Unlock()
	if err := durable.Create(retired, format(old...)); err != nil {
		return err
	}
	if err := durable.Replace(path, format(append([]*age.X25519Identity{next}, old...)...)); err != nil {
		return err
	}
	if err := reseal(next.Recipient().String()); err != nil {
		return err
	}
	if err := durable.Replace(path, format(next)); err != nil {
		return err
	}
	return k.reload()
}

func (k *Key) find(recipient string) *age.X25519Identity {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, identity := range k.identities {
		if identity.Recipient().String() == recipient {
			return identity
		}
	}
	return nil
}

func (k *Key) reload() error {
	data, err := os.ReadFile(k.path)
	if err != nil {
		return fmt.Errorf("read the encryption key: %w", err)
	}
	text, _ := textfile.Decode(k.path, data)
	// age's own error could quote the key, so it is left out.
	parsed, _ := age.ParseIdentities(bytes.NewReader(text))
	var identities []*age.X25519Identity
	for _, identity := range parsed {
		if x, ok := identity.(*age.X25519Identity); ok {
			identities = append(identities, x)
		}
	}
	if len(identities) == 0 {
		return diag.Errorf("the file is not an encryption key: it should hold a line that starts with AGE-SECRET-KEY-1").
			At(k.path, 0).Fix("put the right key there, or name it in ONEFORM_KEY_FILE")
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.identities = identities
	return nil
}

func format(identities ...*age.X25519Identity) []byte {
	var text []byte
	for _, identity := range identities {
		text = fmt.Appendf(text, "# public key: %s\n%s\n", identity.Recipient(), identity)
	}
	return text
}
