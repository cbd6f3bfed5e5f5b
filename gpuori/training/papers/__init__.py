"""The methods of yORIpred (Manavalan et al. 2021) and sefOri (Lou et al. 2020), and their validation."""
