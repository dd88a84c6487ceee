package durable

import (
	"path/filepath"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/persist"
)

// Skip hears of each piece of data that is left out because redkit does not model it.
// Where it is nil, such data is an error.
type Skip func(*persist.UnsupportedError)

// quiet returns a Skip that skips if s does, and tells nobody.
func (s Skip) quiet() Skip {
	if s == nil {
		return nil
	}
	return func(*persist.UnsupportedError) {}
}

// keepOriginals copies files that hold skipped data, which the next save or rewrite
// destroys, to a directory that a real server starts on.
func (d *Directory) keepOriginals(s *Source) error {
	kept, err := disk.FreeName(d.fs, filepath.Join(d.dir, "originals"), "skipped")
	if err != nil {
		return err
	}
	dir := kept
	if s.manifest != nil {
		dir = filepath.Join(kept, d.names.LogDir)
	}
	if err = disk.MakeDir(d.fs, dir); err != nil {
		return err
	}
	for i := range s.Files {
		f := &s.Files[i]
		if err = disk.Copy(d.fs, filepath.Join(dir, filepath.Base(f.Path)), f.from(0)); err != nil {
			return err
		}
	}
	if s.manifest != nil {
		err = disk.Replace(d.fs, filepath.Join(dir, d.names.Log+manifestSuffix), disk.Bytes(s.manifest.Encode()))
	}
	if err == nil {
		d.status.Originals = kept
		d.config.Logger.Warn("redkit: data that redkit does not model is skipped, and stays only in a copy of the files", "kept", kept)
	}
	return err
}
