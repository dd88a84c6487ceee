// Package tour serves the page behind "redkit tour", on which a learner types
// commands and sees the layout of real keys change.
//
// The page is the files in page/, as they are. Its lessons, in page/lessons.json,
// are only words and commands: every picture comes from package layout. The page
// sends command lines to one endpoint, and gets back a view of its sandbox.
//
// # Glossary
//
//   - Sandbox: one page's own small store, whose clock moves only on request.
//   - Line: a command as typed, in which FOR and {n*text} are yet to be expanded.
//   - View: all that the page draws.
//   - Focus: the key whose layout is in the view.
package tour
