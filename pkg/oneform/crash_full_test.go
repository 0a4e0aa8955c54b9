//go:build full

package oneform_test

// crashKills is the least for each tool.
const crashKills, crashAtEveryCheckpoint = 100, true
