package spillstore

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"pgsmj/internal/base/pgerr"
)

// Vault is a folder of volumes that outlast the process. Its owner records elsewhere which of them count, and tells it to keep
// those. Any other goes once nobody holds it, or after a crash at the next start. It is safe for concurrent use.
type Vault struct {
	path    string
	reserve int64
	report  func(error)

	mu      sync.Mutex
	volumes map[string]*Volume
}

var volumeName = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// OpenVault opens a folder that this process has to itself, and removes all but the kept volumes. It leaves reserve bytes of the
// disk free, and reports later failures to remove a volume.
func OpenVault(path string, kept []string, reserve int64, report func(error)) (*Vault, error) {
	v := &Vault{path: path, reserve: reserve, report: report, volumes: map[string]*Volume{}}
	for _, name := range kept {
		if !volumeName.MatchString(name) {
			return nil, pgerr.New(pgerr.DataCorrupted, "%q is not the name of a stored run", name)
		}
		v.volumes[name] = &Volume{vault: v, name: name, kept: true}
	}
	entries, err := os.ReadDir(path)
	if errors.Is(err, os.ErrNotExist) {
		return v, nil
	}
	for _, entry := range entries {
		if volumeName.MatchString(entry.Name()) && v.volumes[entry.Name()] == nil {
			err = errors.Join(err, os.RemoveAll(filepath.Join(path, entry.Name())))
		}
	}
	return v, err
}

// Create starts a volume, which the caller holds.
func (v *Vault) Create() (*Volume, error) {
	volume := &Volume{vault: v, name: rand.Text()[:26], holders: 1}
	v.mu.Lock()
	v.volumes[volume.name] = volume
	v.mu.Unlock()
	if err := volume.create(); err != nil {
		volume.Release()
		return nil, err
	}
	return volume, nil
}

// Hold keeps a volume until its Release. It returns nil if that is too late.
func (v *Vault) Hold(name string) *Volume {
	v.mu.Lock()
	defer v.mu.Unlock()
	volume := v.volumes[name]
	if volume != nil {
		volume.holders++
	}
	return volume
}

// Release undoes Hold or Create.
func (v *Volume) Release() { v.vault.change(func() { v.holders-- }) }

// Keep adds to the volumes that are kept.
func (v *Vault) Keep(names []string) {
	v.change(func() {
		for name, volume := range v.volumes {
			volume.kept = volume.kept || slices.Contains(names, name)
		}
	})
}

// KeepOnly lets go of all other volumes.
func (v *Vault) KeepOnly(names []string) {
	v.change(func() {
		for name, volume := range v.volumes {
			volume.kept = slices.Contains(names, name)
		}
	})
}

// change makes a change, and then removes the volumes that it has left unwanted.
func (v *Vault) change(change func()) {
	var unwanted []*Volume
	v.mu.Lock()
	change()
	for name, volume := range v.volumes {
		if volume.holders == 0 && !volume.kept {
			unwanted = append(unwanted, volume)
			delete(v.volumes, name)
		}
	}
	v.mu.Unlock()
	for _, volume := range unwanted {
		if err := errors.Join(volume.close(), removeFolder(volume.path())); err != nil {
			v.report(err)
		}
	}
}

// Close closes the volumes. None may be held.
func (v *Vault) Close() {
	for _, volume := range v.volumes {
		if err := volume.close(); err != nil {
			v.report(err)
		}
	}
}
