package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
)

// addLibrary takes one of the source's. Each primary of a cluster has its own copy.
func (p *Plan) addLibrary(code string) error {
	library, err := keyspace.ParseLibrary(code)
	if err != nil {
		return fmt.Errorf("function library: %w", err)
	}
	if other, ok := p.libraries[library.Name]; ok && other != library {
		return fmt.Errorf("the source's primaries have different code for the function library %q", library.Name)
	}
	p.libraries[library.Name] = library
	return nil
}

// eachLibrary visits each of the source's libraries on each primary, with the code that is there under its name, if any.
func (p *Plan) eachLibrary(ctx context.Context, visit func(node *redis.Client, want keyspace.Library, code string) error) error {
	if len(p.libraries) == 0 {
		return nil
	}
	return p.target.eachPrimary(ctx, func(node *redis.Client) error {
		payload, err := node.FunctionDump(ctx).Result()
		if err != nil {
			return fmt.Errorf("the target's function libraries: %w", err)
		}
		present, err := codec.RestoreLibraries(payload)
		codes := map[string]string{}
		for _, library := range present {
			codes[library.Name] = library.Code
		}
		for _, name := range slices.Sorted(maps.Keys(p.libraries)) {
			if err == nil {
				err = visit(node, p.libraries[name], codes[name])
			}
		}
		return err
	})
}

func (p *Plan) copyLibraries(ctx context.Context, overwrite bool) error {
	return p.eachLibrary(ctx, func(node *redis.Client, want keyspace.Library, code string) (err error) {
		switch {
		case code == "":
			err = node.FunctionLoad(ctx, want.Code).Err()
		case code != want.Code && overwrite:
			err = node.FunctionLoadReplace(ctx, want.Code).Err()
		}
		if err != nil {
			return fmt.Errorf("function library %q: %w", want.Name, err)
		}
		return nil
	})
}

// compareLibraries returns how many are right on every primary.
func (p *Plan) compareLibraries(ctx context.Context, report func(Difference) error) (int64, error) {
	wrong := map[string]bool{}
	err := p.eachLibrary(ctx, func(node *redis.Client, want keyspace.Library, code string) error {
		if code == want.Code {
			return nil
		}
		wrong[want.Name] = true
		d := Difference{Name: want.Name, Node: node.Options().Addr, What: "has other code"}
		if code == "" {
			d.Missing, d.What = true, missing
		}
		return report(d)
	})
	return int64(len(p.libraries) - len(wrong)), err
}
