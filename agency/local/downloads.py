"""The programs of the local stack."""

from agency.packages import Package

# The major version is pinned because a cluster's files belong to it.
POSTGRES = Package("postgres-17", "postgresql 17.*")
REDIS = Package("redis-8", "redis-server 8.*")
OLLAMA = Package("ollama-0.24", "ollama 0.24.* cpu*")
