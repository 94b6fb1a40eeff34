#!/bin/bash
#SBATCH -N 2 --ntasks-per-node=16
#SBATCH -t 4-0

srun ./ocean
