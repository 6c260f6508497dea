# A real table, with categories and blank cells, and every choice left to nncli. Read what it
# chose, then the scores beside the baselines, and confusion.png.
# Data: Palmer penguins (CC0), collected by Kristen Gorman with Palmer Station LTER, from the
# palmerpenguins package of Horst, Hill and Gorman.
#   nncli train configs/penguins.yaml
dataset:
  path: data/penguins.csv
  target: species
expect:
  test.accuracy: ">= 0.95"
