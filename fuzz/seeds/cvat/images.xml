<annotations><image name="a.png" width="32" height="24">
<box label="cat" xtl="2" ytl="2" xbr="12" ybr="9" rotation="30" group_id="1"/>
<polygon label="cat" points="2,2;12,2;12,9" group_id="1"/>
<ellipse label="dog" cx="16" cy="12" rx="5" ry="3"/>
<mask label="dog" rle="1, 3, 2" left="4" top="5" width="3" height="2"/>
<skeleton label="bird"><points label="beak" outside="0" points="3,3"/><points label="tail" occluded="1" points="9,8"/></skeleton>
</image></annotations>
