package definition

import "slices"

// Accounts is who may log in. With no users anyone may, under any name.
type Accounts struct {
	Users  []string // in order
	Admins []string
}

// IsOpen reports whether there are no users.
func (a Accounts) IsOpen() bool { return len(a.Users) == 0 }

// HasUser reports whether the configuration names a user.
func (a Accounts) HasUser(name string) bool {
	_, found := slices.BinarySearch(a.Users, name)
	return found
}

// IsAdmin reports whether a user may change any definition. With no users, everybody may.
func (a Accounts) IsAdmin(user string) bool { return a.IsOpen() || slices.Contains(a.Admins, user) }

// Trusts reports whether a user need not be protected from what an owner defines.
func (a Accounts) Trusts(user, owner string) bool { return owner == user || a.IsAdmin(owner) }
