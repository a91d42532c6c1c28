"""Loopback stand-ins for all that the product talks to, shared by the tests, the benchmarks and the demo.

repos     builds real git repositories
github    a GitHub that serves them, and an Actions runner
models    a server that speaks each model service's wire format
reviewer  a scripted reviewer for that server
world     all of these, joined to the product's entry points
"""
