"""Run the PTX of a small integer kernel on the CPU, thread by thread, to try its synchronisation."""
