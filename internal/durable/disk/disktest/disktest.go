// Package disktest is a filesystem in memory that fails on request, and shows what a crash would leave.
package disktest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit/internal/durable/disk"
)

// sector is the unit in which unsynced bytes are lost. It is small, so that short files have many.
const sector = 64

// FS is a [disk.FS]. The zero value is empty and ready.
type FS struct {
	// Before, if set, runs before each change or sync, with no lock held. If it returns
	// an error the call fails: a write halfway, and a sync by losing its data for good.
	Before func(op, path string) error

	mu    sync.Mutex
	root  node
	locks map[string]bool
}

type node struct {
	isFile   bool
	modified time.Time

	data, synced []byte // they are replaced or appended to, never changed in place
	lost         [2]int // a range that a failed sync has dropped, though reads still see it

	entries, durable map[string]*node
	pending          []map[string]*node // the unsynced changes, each atomic; nil removes a name
}

func apply(entries, change map[string]*node) map[string]*node {
	next := map[string]*node{}
	maps.Copy(next, entries)
	maps.Copy(next, change)
	maps.DeleteFunc(next, func(_ string, n *node) bool { return n == nil })
	return next
}

func (n *node) change(c map[string]*node) {
	n.entries, n.pending = apply(n.entries, c), append(n.pending, c)
}

func (m *FS) find(path string) (*node, error) {
	n := &m.root
	for name := range strings.SplitSeq(filepath.ToSlash(filepath.Clean(path)), "/") {
		if name != "" && name != "." {
			if n = n.entries[name]; n == nil {
				return nil, &fs.PathError{Op: "find", Path: path, Err: fs.ErrNotExist}
			}
		}
	}
	return n, nil
}

func (m *FS) before(op, path string) error {
	if m.Before == nil {
		return nil
	}
	return m.Before(op, path)
}

// with runs fn on the node at a path.
func (m *FS) with(path string, fn func(*node) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n, err := m.find(path)
	if err != nil {
		return err
	}
	return fn(n)
}

// edit runs fn on the directory that holds a path.
func (m *FS) edit(op, path string, fn func(dir *node, name string) error) error {
	if err := m.before(op, path); err != nil {
		return err
	}
	return m.with(filepath.Dir(path), func(dir *node) error { return fn(dir, filepath.Base(path)) })
}

func (m *FS) add(op, path string, n *node) error {
	return m.edit(op, path, func(dir *node, name string) error {
		if dir.entries[name] != nil {
			return fs.ErrExist
		}
		dir.change(map[string]*node{name: n})
		return nil
	})
}

// reader is a file as it was when it was opened.
type reader struct {
	*bytes.Reader
	fs.FileInfo // only what package durable asks for is there
	node        node
}

func (r *reader) Close() error               { return nil }
func (r *reader) Stat() (fs.FileInfo, error) { return r, nil }
func (r *reader) Size() int64                { return r.Reader.Size() }
func (r *reader) IsDir() bool                { return !r.node.isFile }
func (r *reader) ModTime() time.Time         { return r.node.modified }

// Open implements [disk.FS].
func (m *FS) Open(path string) (r disk.Reader, err error) {
	err = m.with(path, func(n *node) error {
		r = &reader{Reader: bytes.NewReader(n.data), node: *n}
		return nil
	})
	return r, err
}

// Stat implements [disk.FS].
func (m *FS) Stat(path string) (fs.FileInfo, error) {
	r, err := m.Open(path)
	if err != nil {
		return nil, err
	}
	return r.Stat()
}

// List implements [disk.FS].
func (m *FS) List(dir string) (names []string, err error) {
	err = m.with(dir, func(n *node) error {
		names = slices.Sorted(maps.Keys(n.entries))
		return nil
	})
	return names, err
}

// Create implements [disk.FS].
func (m *FS) Create(path string) (disk.File, error) {
	n := &node{isFile: true, modified: time.Now()}
	return &file{m, n, path}, m.add("create", path, n)
}

// Mkdir implements [disk.FS].
func (m *FS) Mkdir(path string) error { return m.add("mkdir", path, new(node)) }

// Append implements [disk.FS].
func (m *FS) Append(path string, size int64) (disk.File, error) {
	f := &file{fs: m, path: path}
	if err := m.before("truncate", path); err != nil {
		return nil, err
	}
	return f, m.with(path, func(n *node) error {
		f.node, n.data = n, n.data[:size:size]
		n.lost[1] = min(n.lost[1], int(size))
		return nil
	})
}

// Overwrite implements [disk.FS], for writing the bytes that are there already.
func (m *FS) Overwrite(path string, offset int64) (disk.File, error) {
	f := &overwriter{file{fs: m, path: path}, int(offset)}
	return f, m.with(path, func(n *node) error {
		f.node = n
		return nil
	})
}

// Rename implements [disk.FS].
func (m *FS) Rename(from, to string) error {
	return m.edit("rename", to, func(dir *node, name string) error {
		from = filepath.Base(from)
		if dir.entries[from] == nil {
			return fs.ErrNotExist
		}
		dir.change(map[string]*node{from: nil, name: dir.entries[from]})
		return nil
	})
}

// Remove implements [disk.FS].
func (m *FS) Remove(path string) error {
	return m.edit("remove", path, func(dir *node, name string) error {
		if n := dir.entries[name]; n == nil || len(n.entries) > 0 {
			return errors.New("it is missing, or not empty")
		}
		dir.change(map[string]*node{name: nil})
		return nil
	})
}

// SyncDir implements [disk.FS].
func (m *FS) SyncDir(dir string) error {
	if err := m.before("syncdir", dir); err != nil {
		return err
	}
	return m.with(dir, func(n *node) error {
		n.durable, n.pending = n.entries, nil
		return nil
	})
}

type closerFunc func() error

func (c closerFunc) Close() error { return c() }

// Lock implements [disk.FS]. It makes no file.
func (m *FS) Lock(path string) (io.Closer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.locks[path] {
		return nil, disk.ErrLocked
	}
	if m.locks == nil {
		m.locks = map[string]bool{}
	}
	m.locks[path] = true
	return closerFunc(func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.locks, path)
		return nil
	}), nil
}

type file struct {
	fs   *FS
	node *node
	path string
}

func (f *file) Close() error { return nil }

func (f *file) Write(p []byte) (int, error) {
	err := f.fs.before("write", f.path)
	if err != nil {
		p = p[:len(p)/2]
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.node.data, f.node.modified = append(f.node.data, p...), time.Now()
	return len(p), err
}

type overwriter struct {
	file
	offset int
}

func (f *overwriter) Write(p []byte) (int, error) {
	if err := f.fs.before("write", f.path); err != nil {
		return 0, err
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	n := f.node
	if !bytes.HasPrefix(n.data[f.offset:], p) {
		panic("disktest: " + f.path + " is changed in place")
	}
	if end := f.offset + len(p); f.offset <= n.lost[0] && n.lost[0] < min(end, n.lost[1]) {
		n.synced, n.lost[0] = n.synced[:min(len(n.synced), n.lost[0])], end
	}
	f.offset += len(p)
	return len(p), nil
}

// Sync covers only what was written before it began.
func (f *file) Sync() error {
	n := f.node
	f.fs.mu.Lock()
	data := slices.Clip(n.data)
	f.fs.mu.Unlock()
	err := f.fs.before("sync", f.path)
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if err == nil {
		n.synced = data
	} else if len(n.synced) < len(data) {
		n.lost = [2]int{len(n.synced), len(data)}
	}
	return err
}

// Kill returns a copy as the end of the process leaves it: all is there, and no more is synced than was.
func (m *FS) Kill() *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &FS{root: *m.root.clone(map[*node]*node{nil: nil})}
}

func (n *node) clone(copies map[*node]*node) *node {
	if c, ok := copies[n]; ok {
		return c
	}
	all := func(entries map[string]*node) map[string]*node {
		cloned := map[string]*node{}
		for name, child := range entries {
			cloned[name] = child.clone(copies)
		}
		return cloned
	}
	c := *n
	copies[n] = &c
	c.data, c.entries, c.durable, c.pending = slices.Clip(n.data), all(n.entries), all(n.durable), nil
	for _, change := range n.pending {
		c.pending = append(c.pending, all(change))
	}
	return &c
}

// PowerCut returns a copy in which each unsynced sector, size and change to
// a directory has, independently, survived with the given probability.
func (m *FS) PowerCut(rng *rand.Rand, survival float64) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &FS{root: *m.root.cut(rng, survival)}
}

func (n *node) cut(rng *rand.Rand, survival float64) *node {
	survives := func() bool { return rng.Float64() < survival }
	c := &node{isFile: n.isFile, modified: n.modified, data: slices.Clone(n.synced), entries: map[string]*node{}}
	if !bytes.HasPrefix(n.data, n.synced) {
		if survives() { // it has been truncated
			c.data = slices.Clone(n.data)
		}
	} else if old := len(n.synced); survives() {
		c.data = slices.Clone(n.data)
		if !survives() {
			c.data = c.data[:old+rng.IntN(len(c.data)-old+1)]
		}
		for at := old / sector * sector; at < len(c.data); at += sector {
			if !survives() {
				clear(c.data[max(at, old):min(at+sector, len(c.data))])
			}
		}
	}
	if from, to := n.lost[0], min(n.lost[1], len(c.data)); from < to {
		clear(c.data[from:to])
	}
	entries := n.durable
	for _, change := range n.pending {
		if survives() {
			entries = apply(entries, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		c.entries[name] = entries[name].cut(rng, survival)
	}
	c.data = slices.Clip(c.data)
	c.synced, c.durable = c.data, c.entries
	return c
}

// Files returns the contents of all files, by their paths with slashes.
func (m *FS) Files() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	files := map[string]string{}
	m.root.collect("", files)
	return files
}

func (n *node) collect(path string, files map[string]string) {
	if n.isFile {
		files[path[1:]] = string(n.data)
	}
	for name, child := range n.entries {
		child.collect(path+"/"+name, files)
	}
}
