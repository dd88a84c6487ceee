// Package newuser tries the project as somebody does who has only read its docs: it
// installs the module, runs the README's program, and compiles every Go snippet.
//
// A snippet is a whole program, some declarations, or the body of a function that returns an error.
// A body may use db, ctx, err and t. Anything else that it takes from its reader
// is declared on the line before it, in a comment that the page does not show:
//
//	<!-- given: var render func(string) string -->
package newuser
