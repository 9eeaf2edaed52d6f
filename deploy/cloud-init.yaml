#cloud-config
# Paste this as "user data" when you rent a Debian or Ubuntu server, with your own two values.
# Afterwards, `sudo tercet doctor` on the server prints the link for the first account.
packages: [git]
runcmd:
  - |
    DOMAIN=tercet.example.org
    REPOSITORY=https://git.example.org/tercet.git
    git clone "$REPOSITORY" /root/tercet && /root/tercet/deploy/install "$DOMAIN"
