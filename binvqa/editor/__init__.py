"""The web app in which people make complementary scenes and vote on them (section 3.2), and its export."""
