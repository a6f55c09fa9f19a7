#!/bin/bash
cd /tmp/pgw; /tmp/quiet ./$1 -test.run XX -test.bench Bare -test.benchtime ${2:-2}x -test.cpuprofile cpu.prof | grep -A4 ^Bench | grep -v '^---'; date; uptime
