// Package report writes results, devices and findings as text for people.
package report
