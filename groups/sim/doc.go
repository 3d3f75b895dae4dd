// Package sim runs the real manager, replica and client code on a simulated
// clock, network and disk. One seed decides everything, so any failure can be
// replayed.
//
// A run has a storm, in which people post and read while messages are lost,
// delayed and repeated and peers fail, and then a calm, in which every group
// must heal. An auditor holds each receipt and each page against Kairan's
// promises as it appears.
package sim
