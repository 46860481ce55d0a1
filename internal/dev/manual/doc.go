// Package manual has the tests of the project's Markdown pages.
package manual
