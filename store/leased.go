package store

import "slices"

// LockLeased locks the conversations that a node has leases on. It must come before
// [Tx.TakeOver]: a write that has read one of them would put the old lease back.
func (tx *Tx) LockLeased(node NodeID) {
	leased := values[string](tx, `SELECT id FROM conversations WHERE line_due > 0 AND line_lease LIKE $1
		UNION SELECT id FROM conversations WHERE out_due > 0 AND out_lease LIKE $1`, tokensOf(node))
	slices.Sort(leased) // as every group of writes does, whatever the database's collation
	for _, id := range leased {
		tx.lock(id)
	}
}
