package store

import (
	"crypto/sha256"
	"encoding/hex"
)

// A BlobID is the SHA-256 of a blob's content, in hex.
type BlobID string

// A Blob is content with its id.
type Blob struct {
	ID   BlobID
	data []byte
}

// NewBlob hashes data, which is too slow to do inside a transaction.
func NewBlob(data []byte) Blob {
	sum := sha256.Sum256(data)
	if data == nil {
		data = []byte{} // nil would be stored as NULL
	}
	return Blob{BlobID(hex.EncodeToString(sum[:])), data}
}

// PutBlob stores a blob once, however often it is put.
func (tx *Tx) PutBlob(b Blob) {
	tx.exec(`INSERT INTO blobs (hash, stored_at, data) VALUES ($1, $2, $3)
		ON CONFLICT (hash) DO UPDATE SET stored_at = $2`, b.ID, toMillis(tx.now), b.data)
}

// Blob returns a blob's content, unless retention has removed it.
func (tx *Tx) Blob(id BlobID) ([]byte, bool) {
	return first(values[[]byte](tx, `SELECT data FROM blobs WHERE hash = $1`, id))
}
